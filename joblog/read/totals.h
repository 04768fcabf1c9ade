/* Sums by a pair of names, such as a rule and a user. */
#ifndef JOBLOG_READ_TOTALS_H
#define JOBLOG_READ_TOTALS_H

#include "common/arena.h"

#define TOTAL_SUMS 6

struct total {
    const char *first, *second;
    double sums[TOTAL_SUMS];
    struct total *older;
};

/* Starts as {0}. Test `arena.failed` once, after totals_sorted(). */
struct totals {
    void *tree;
    struct total *newest;
    size_t count;
    struct arena arena;
};

void totals_add(struct totals *totals, const char *first, const char *second, size_t sum,
                double amount);

/* A copy of all `count` of them, by their names. */
struct total *totals_sorted(struct totals *totals);

void totals_free(struct totals *totals);

#endif
