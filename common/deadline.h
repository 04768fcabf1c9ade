/* A moment by which something must end, on a clock that nobody can set. */
#ifndef COMMON_DEADLINE_H
#define COMMON_DEADLINE_H

#include <stdint.h>

#define MILLISECOND_NS INT64_C(1000000)

/* That clock, for measuring how long something takes. */
int64_t monotonic_ns(void);

struct deadline {
    int64_t at_ms;
};

struct deadline deadline_in(int64_t milliseconds);

/* 0 once it has passed. */
int64_t deadline_left_ms(struct deadline deadline);

#endif
