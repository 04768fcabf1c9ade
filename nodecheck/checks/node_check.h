/*
 * The checks. To add one, give it a file here, an id in settings/check_mode.h, a section in
 * settings/node_config.c, and a row in run/health_run.c.
 */
#ifndef NODECHECK_CHECKS_NODE_CHECK_H
#define NODECHECK_CHECKS_NODE_CHECK_H

#include "nodecheck/checks/check_context.h"

/* How many processes one check names for each verdict. */
#define PROCESSES_NAMED_MOST 10

struct node_check {
    /* Starts workers, and blocks on nothing. */
    const void *(*start)(struct check_context *context);
    /*
     * Runs once the workers have ended, with what `start` returned, and frees what that allocated.
     * Adds at least one finding. The caller then lowers their verdicts to the check's mode.
     */
    void (*judge)(struct check_context *context, const void *started);
};

extern const struct node_check KILL_TASK_CHECK;
extern const struct node_check HUNG_TASK_CHECK;
extern const struct node_check KERNEL_LOG_CHECK;
extern const struct node_check GPU_CHECK;
extern const struct node_check DISK_CHECK;
extern const struct node_check HARDWARE_CHECK;
extern const struct node_check LINK_CHECK;
extern const struct node_check DAEMON_CHECK;
extern const struct node_check SCRIPT_CHECK;
extern const struct node_check STRAY_CHECK;

/* As Slurm's UnkillableStepProgram: keeps the evidence on that job, for the runs that follow. */
void kill_task_record(struct check_context *context, int64_t job);

#endif
