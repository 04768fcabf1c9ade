/*
 * A lasting fault, of which the controller's log hears once when it starts and once when it ends.
 */
#ifndef JOB_SUBMIT_RECORDER_FAULT_LATCH_H
#define JOB_SUBMIT_RECORDER_FAULT_LATCH_H

#include <stdbool.h>

#include "common/problem.h"

struct fault_latch {
    void (*complain)(const char *line);
    const char *consequence; /* follows the problem */
    const char *relief;
    bool is_open;
};

/* `result` is that of the latest try. The problem is only read if that failed. */
void fault_latch_note(struct fault_latch *latch, int result, const struct problem *problem);

#endif
