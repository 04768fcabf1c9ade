/*
 * The checks. To add one, give it a file here, an id and a section in settings/config.[ch], and a
 * row in run/run.c.
 */
#ifndef NODECHECK_CHECKS_NODE_CHECK_H
#define NODECHECK_CHECKS_NODE_CHECK_H

#include "nodecheck/checks/check_context.h"

/* How many processes one check names for each verdict. */
#define CULPRITS_MOST 10

struct check {
    /* Starts workers, and blocks on nothing. */
    const void *(*start)(struct inspection *inspection);
    /*
     * Runs once the workers have ended, with what `start` returned, and frees what that allocated.
     * Adds at least one finding. The caller then lowers their verdicts to the check's mode.
     */
    void (*judge)(struct inspection *inspection, const void *started);
};

extern const struct check KILL_TASK_CHECK;
extern const struct check HUNG_TASK_CHECK;
extern const struct check KERNEL_LOG_CHECK;
extern const struct check GPU_CHECK;
extern const struct check DISK_CHECK;
extern const struct check STRAY_CHECK;

/* As Slurm's UnkillableStepProgram: keeps the evidence on that job, for the runs that follow. */
void kill_task_witness(struct inspection *inspection, int64_t job);

#endif
