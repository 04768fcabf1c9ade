/* Whatever an entry's file holds, a sound entry is stored and read again unharmed, and found. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "data/register/dataset_entry.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const char *stored = arena_slice(&arena, (struct slice){(const char *)data, size});
    struct entry first;
    struct entry second;

    if (stored && entry_parse(stored, &first, &arena, NULL) == 0) {
        char *again = entry_format(&first);
        const int result = entry_parse(again, &second, &arena, NULL);

        assert(result == 0 && strcmp(first.path, second.path) == 0 && first.bytes == second.bytes);
        assert(!strchr(entry_file_name(&first).text, '/'));
        assert(name_match(first.name, second.name, second.version) == MATCH_EXACT);
        name_match(first.host, first.name, first.version);
        name_match_source(first.host, first.source);
        free(again);
    }
    arena_free(&arena);
    return 0;
}
