/* A list contains the names that it expands to, and they survive being compressed. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/slurm/nodelist.h"

struct names {
    char *items[32];
    size_t count, seen;
};

static bool keep(const char *name, void *data)
{
    struct names *names = data;
    char *copy = strdup(name);

    assert(copy);
    names->items[names->count++] = copy;
    return names->count < COUNT_OF(names->items);
}

static bool compare(const char *name, void *data)
{
    struct names *names = data;

    assert(names->seen < names->count && strcmp(name, names->items[names->seen]) == 0);
    names->seen++;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *list = strndup((const char *)data, size);
    struct names names = {0};
    struct text compressed = {0};

    if (nodelist_each(list, keep, &names) < 0)
        assert(names.count == 0);
    nodelist_compress((const char *const *)names.items, names.count, &compressed);
    nodelist_each(text_string(&compressed), compare, &names);
    assert(names.seen == names.count);
    for (size_t i = 0; i < names.count; i++) {
        assert(nodelist_contains(list, names.items[i]));
        free(names.items[i]);
    }
    text_free(&compressed);
    free(list);
    return 0;
}
