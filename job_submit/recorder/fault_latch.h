/* Logs a lasting fault once when it starts and once when it ends, however often it is met. */
#ifndef JOB_SUBMIT_RECORDER_FAULT_LATCH_H
#define JOB_SUBMIT_RECORDER_FAULT_LATCH_H

#include <stdbool.h>

#include "common/problem.h"

struct fault_latch {
    void (*complain)(const char *line);
    const char *consequence; /* follows the problem */
    const char *recovery;    /* the line for its end */
    bool is_open;
};

/* `result` is that of the latest try. The problem is only read if that failed. */
void fault_latch_note(struct fault_latch *latch, int result, const struct problem *problem);

#endif
