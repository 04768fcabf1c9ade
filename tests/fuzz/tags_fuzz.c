/* Every value lies inside the comment, the cursor always moves on, and no need is lost in keeping.
 */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "job_submit/script/gpu_option.h"
#include "job_submit/tags/spelling.h"
#include "job_submit/tags/tag_syntax.h"
#include "job_submit/tags/tags.h"

static void check_key(const char *comment, const char *key)
{
    const char *end = comment + strlen(comment);
    const char *cursor = comment;
    struct slice value;

    for (const char *before = cursor; tag_next(comment, &cursor, key, &value); before = cursor)
        assert(before < value.start && value.start + value.length <= cursor && cursor <= end);
}

static void check_kept(const char *comment)
{
    struct arena arena = {0};
    const char *kept = tags_keep(comment, NULL, &arena);

    tags_meant(comment, kept, &arena);
    assert(!tags_gpu_memory(comment, NULL) ||
           tags_gpu_memory(NULL, kept) == tags_gpu_memory(comment, NULL));
    assert(!tags_purpose(comment, NULL) || tags_purpose(NULL, kept) == tags_purpose(comment, NULL));
    arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *comment = strndup((const char *)data, size);

    if (!comment)
        return 0;
    check_key(comment, "purpose");
    check_key(comment, "gpumem");
    check_key(comment, "exception");
    check_kept(comment);
    spelling_affirms(comment, "debug");
    gpu_option_is_per_node(&(struct request){.command_line = comment, .script = comment});
    free(comment);
    return 0;
}
