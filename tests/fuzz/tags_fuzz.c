/* Every value lies inside the comment, and the cursor always moves on. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "job_submit/facts/tags.h"

static void check_key(const char *comment, const char *key)
{
    const char *end = comment + strlen(comment);
    const char *cursor = comment;
    struct slice value;

    for (const char *before = cursor; tags_next(comment, &cursor, key, &value); before = cursor)
        assert(before < value.start && value.start + value.length <= cursor && cursor <= end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *comment = strndup((const char *)data, size);

    if (!comment)
        return 0;
    check_key(comment, "purpose");
    check_key(comment, "gpumem");
    check_key(comment, "exception");

    const char *purpose = tags_purpose(comment);

    assert(!purpose || strcasestr(comment, purpose));
    free(comment);
    return 0;
}
