/*
 * A limit on the calling thread's processor time. Reading that is a system call, so the cheap wall
 * clock stands guard: processor time cannot pass faster than it does.
 */
#ifndef JOB_SUBMIT_SANDBOX_CPU_TIMER_H
#define JOB_SUBMIT_SANDBOX_CPU_TIMER_H

#include <stdbool.h>
#include <stdint.h>

#define CPU_TIMER_FOR_EVER INT64_MAX

struct cpu_timer {
    enum {
        CPU_TIMER_UNREAD,
        CPU_TIMER_WAITING,
        CPU_TIMER_RUNNING
    } phase;
    int64_t allowance;       /* all in nanoseconds */
    int64_t safe_until;      /* on the wall clock */
    int64_t processor_start; /* once running */
};

/* Reads no clock. */
void cpu_timer_reset(struct cpu_timer *timer, int64_t milliseconds);

/*
 * Counting starts once the wall clock has ticked (1 to 10 ms) since the first call, so that most
 * short work makes no system call. `start_now` is for when the next call may be long in coming.
 */
bool cpu_timer_expired(struct cpu_timer *timer, bool start_now);

#endif
