#include "joblog/read/totals.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int by_names(const void *first, const void *second)
{
    const struct total *a = first;
    const struct total *b = second;
    const int order = strcmp(a->first, b->first);

    return order ? order : strcmp(a->second, b->second);
}

void totals_add(struct totals *totals, const char *first, const char *second, size_t sum,
                double amount)
{
    const struct total wanted = {.first = first, .second = second};
    struct total *const *found = tfind(&wanted, &totals->tree, by_names);
    struct total *total = found ? *found : arena_array(&totals->arena, 1, sizeof(*total));

    if (!total)
        return;
    total->sums[sum] += amount;
    if (found)
        return;
    total->first = arena_string(&totals->arena, first);
    total->second = arena_string(&totals->arena, second);
    if (totals->arena.failed || !tsearch(total, &totals->tree, by_names)) {
        totals->arena.failed = true;
        return;
    }
    total->older = totals->newest;
    totals->newest = total;
    totals->count++;
}

const struct total *totals_sorted(struct totals *totals)
{
    struct total *sorted = arena_array(&totals->arena, totals->count, sizeof(*sorted));
    size_t count = 0;

    if (!sorted)
        return NULL;
    for (const struct total *total = totals->newest; total; total = total->older)
        sorted[count++] = *total;
    qsort(sorted, count, sizeof(*sorted), by_names);
    return sorted;
}

static void leave_to_arena(void *total)
{
    (void)total;
}

void totals_free(struct totals *totals)
{
    tdestroy(totals->tree, leave_to_arena);
    arena_free(&totals->arena);
    *totals = (struct totals){0};
}
