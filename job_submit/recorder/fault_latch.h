/*
 * A lasting fault, of which the controller's log hears once when it starts and once when it ends.
 */
#ifndef JOB_SUBMIT_RECORDER_FAULT_LATCH_H
#define JOB_SUBMIT_RECORDER_FAULT_LATCH_H

#include <stdbool.h>

#include "common/problem.h"

struct grievance {
    void (*complain)(const char *line);
    const char *consequence; /* follows the problem */
    const char *relief;
    bool is_open;
};

/* `result` is that of the latest try. The problem is only read if that failed. */
void grievance_note(struct grievance *grievance, int result, const struct problem *problem);

#endif
