#include "sweep/base/count_set.h"

#include <stdlib.h>

#include "common/ascii.h"
#include "common/slice.h"
#include "common/text.h"

int count_set_add(struct count_set *set, long count, struct problem *problem)
{
    size_t at = set->total;

    if (count < 1 || count > LARGEST_COUNT)
        return problem_set(problem, "a count is from 1 to %d, not %ld", LARGEST_COUNT, count);
    if (count_set_index(set, (int)count) < set->total)
        return 0;
    if (set->total == MOST_COUNTS)
        return problem_set(problem, "a sweep has at most %d different counts", MOST_COUNTS);
    for (; at > 0 && set->items[at - 1] > count; at--)
        set->items[at] = set->items[at - 1];
    set->items[at] = (int)count;
    set->total++;
    return 0;
}

int count_set_parse(struct count_set *set, const char *list, struct problem *problem)
{
    struct slice rest = slice_of(list);
    struct slice item;

    while (slice_next(&rest, " ,;\t\r\n", &item)) {
        char *end;
        const long first = strtol(item.start, &end, 10);
        const long last = *end == '-' && ascii_is_digit(end[1]) ? strtol(end + 1, &end, 10) : first;

        if (end != item.start + item.length || last < first)
            return problem_set(problem, "counts look like \"1 2 4\" or 1-4, not %s",
                               text_excerpt(list).text);
        for (long count = first; count <= last; count++)
            if (count_set_add(set, count, problem) < 0)
                return -1;
    }
    return set->total > 0 ? 0 : problem_set(problem, "the list of counts is empty");
}

size_t count_set_index(const struct count_set *set, int count)
{
    size_t at = 0;

    while (at < set->total && set->items[at] != count)
        at++;
    return at;
}

int count_set_largest(const struct count_set *set)
{
    return set->items[set->total - 1];
}
