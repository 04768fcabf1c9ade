#include "job_submit/sandbox/cpu_timer.h"

#include <time.h>

#include "common/deadline.h"

#define SECOND INT64_C(1000000000)
#define LONGEST_ALLOWANCE (INT64_MAX / 2)

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

void cpu_timer_reset(struct cpu_timer *timer, int64_t milliseconds)
{
    bool endless = milliseconds > LONGEST_ALLOWANCE / MILLISECOND_NS;
    timer->phase = CPU_TIMER_UNREAD;
    timer->allowance = endless ? LONGEST_ALLOWANCE : milliseconds * MILLISECOND_NS;
}

bool cpu_timer_expired(struct cpu_timer *timer, bool start_now)
{
    int64_t wall = read_clock(CLOCK_MONOTONIC_COARSE);
    if (timer->phase == CPU_TIMER_UNREAD) {
        timer->phase = CPU_TIMER_WAITING;
        timer->safe_until = wall;
    }
    bool waiting = timer->phase == CPU_TIMER_WAITING;
    if (wall <= timer->safe_until && !(waiting && start_now))
        return false;

    int64_t processor = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (waiting) {
        timer->phase = CPU_TIMER_RUNNING;
        timer->processor_start = processor;
    }
    int64_t left = timer->allowance - (processor - timer->processor_start);
    timer->safe_until = wall + left;
    return left <= 0;
}
