/* The numbers of threads or ranks that a sweep goes over. */
#ifndef SWEEP_BASE_COUNT_SET_H
#define SWEEP_BASE_COUNT_SET_H

#include <stddef.h>

#include "common/problem.h"

#define MOST_COUNTS 256
#define LARGEST_COUNT 1000000

/* Starts as {0}. */
struct count_set {
    int items[MOST_COUNTS]; /* ascending */
    size_t total;
};

int count_set_add(struct count_set *set, long count, struct problem *problem);

/* Adds those of "1 2 4", "1,2,4" or "1-4,8", which must name one at least. */
int count_set_parse(struct count_set *set, const char *list, struct problem *problem);

/* Gives `total` for a count that is not there. */
size_t count_set_index(const struct count_set *set, int count);

int count_set_largest(const struct count_set *set);

#endif
