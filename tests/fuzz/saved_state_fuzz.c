/* Whatever the stored rules or names hold, reading them gives something whole, or nothing. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "job_submit/engine/rulebook_sources.h"
#include "job_submit/model/name_cache.h"

static struct names look_up(int64_t uid, int64_t gid, struct arena *arena)
{
    (void)uid;
    (void)gid;
    (void)arena;
    return (struct names){0};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct name_cache *name_cache;
    char *stored = strndup((const char *)data, size);
    struct sources sources = {0};

    if (!name_cache)
        name_cache = name_cache_create_from((struct name_source){look_up, 60000, 60000}, NULL);
    assert(stored && name_cache);
    if (sources_parse(&sources, stored, "conduct.conf") < 0)
        assert(!sources.settings && !sources.files);
    for (const struct source *file = sources.files; file; file = file->next)
        assert(file->content.start[file->content.length] == '\0');
    sources_free(&sources);
    name_cache_restore(name_cache, stored);
    free(stored);
    return 0;
}
