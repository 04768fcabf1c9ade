/* The time for deadlines and durations, which setting the date does not move. */
#ifndef NODECHECK_BASE_BOOT_CLOCK_H
#define NODECHECK_BASE_BOOT_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "common/deadline.h"

#define SECOND_MS INT64_C(1000)

/* Milliseconds since the machine started. */
static inline int64_t boot_clock_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / MILLISECOND_NS;
}

/* Milliseconds since 1970, for comparing with the times in a log. */
static inline int64_t boot_clock_date(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / MILLISECOND_NS;
}

static inline struct timespec boot_clock_span(int64_t milliseconds)
{
    return (struct timespec){milliseconds / SECOND_MS, milliseconds % SECOND_MS * MILLISECOND_NS};
}

#endif
