#include "job_submit/sandbox/cpu_timer.h"

#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define LONGEST_ALLOWANCE (INT64_MAX / 2)

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

void stopwatch_reset(struct stopwatch *stopwatch, int64_t milliseconds)
{
    bool endless = milliseconds > LONGEST_ALLOWANCE / MILLISECOND;
    stopwatch->phase = STOPWATCH_UNREAD;
    stopwatch->allowance = endless ? LONGEST_ALLOWANCE : milliseconds * MILLISECOND;
}

bool stopwatch_expired(struct stopwatch *stopwatch, bool start_now)
{
    int64_t wall = read_clock(CLOCK_MONOTONIC_COARSE);
    if (stopwatch->phase == STOPWATCH_UNREAD) {
        stopwatch->phase = STOPWATCH_WAITING;
        stopwatch->safe_until = wall;
    }
    bool waiting = stopwatch->phase == STOPWATCH_WAITING;
    if (wall <= stopwatch->safe_until && !(waiting && start_now))
        return false;

    int64_t processor = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (waiting) {
        stopwatch->phase = STOPWATCH_RUNNING;
        stopwatch->processor_start = processor;
    }
    int64_t left = stopwatch->allowance - (processor - stopwatch->processor_start);
    stopwatch->safe_until = wall + left;
    return left <= 0;
}
