/* What the stopwatch plugin and the submitter share. */
#ifndef PERF_STOPWATCH_H
#define PERF_STOPWATCH_H

#include <stdint.h>
#include <time.h>

/* In the controller's message to the submitter, the hook's nanoseconds follow this. */
#define STOPWATCH_LABEL "stopwatch="

static inline int64_t nanoseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
