/* The stretch of time that --since and --until choose. */
#ifndef JOBLOG_READ_PERIOD_H
#define JOBLOG_READ_PERIOD_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "common/problem.h"

/* From `since`, up to but not including `until`. */
struct period {
    time_t since, until;
};

/*
 * Each end is NULL, a local date (the whole day is in the period), a timestamp as in the log, or a
 * time before `now` such as "7d".
 */
int period_parse(const char *since, const char *until, time_t now, struct period *period,
                 struct problem *problem);

bool period_has(struct period period, time_t moment);

/* How many seconds from `start` to `end` lie in it. */
int64_t period_overlap(struct period period, time_t start, time_t end);

#endif
