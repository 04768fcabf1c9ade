/*
 * A limit on the calling thread's processor time. Reading that is a system call, so the cheap wall
 * clock stands guard: processor time cannot pass faster than it does.
 */
#ifndef JOB_SUBMIT_SANDBOX_CPU_TIMER_H
#define JOB_SUBMIT_SANDBOX_CPU_TIMER_H

#include <stdbool.h>
#include <stdint.h>

#define STOPWATCH_FOR_EVER INT64_MAX

struct stopwatch {
    enum {
        STOPWATCH_UNREAD,
        STOPWATCH_WAITING,
        STOPWATCH_RUNNING
    } phase;
    int64_t allowance;       /* all in nanoseconds */
    int64_t safe_until;      /* on the wall clock */
    int64_t processor_start; /* once running */
};

/* Reads no clock. */
void stopwatch_reset(struct stopwatch *stopwatch, int64_t milliseconds);

/*
 * Counting starts once the wall clock has ticked (1 to 10 ms) since the first call, so that most
 * short work makes no system call. `start_now` is for when the next call may be long in coming.
 */
bool stopwatch_expired(struct stopwatch *stopwatch, bool start_now);

#endif
