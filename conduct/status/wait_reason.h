/* What each waiting job waits for, behind which jobs, and until when at most. */
#ifndef CONDUCT_STATUS_WAIT_REASON_H
#define CONDUCT_STATUS_WAIT_REASON_H

#include "conduct/status/lab_status.h"

/*
 * Fills in the fields on waiting. A time is given only where it follows from time limits, or is
 * Slurm's own plan. Fails only for want of memory.
 */
int wait_reason_find(struct lab_status *status);

#endif
