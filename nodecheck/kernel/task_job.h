/* Which Slurm job a process belongs to. */
#ifndef NODECHECK_KERNEL_TASK_JOB_H
#define NODECHECK_KERNEL_TASK_JOB_H

#include <stdbool.h>
#include <stdint.h>

#include "nodecheck/kernel/procfs.h"

struct task_job {
    bool in_job;
    int64_t id;    /* 0 if the cgroup does not tell */
    int64_t stepd; /* the pid of the slurmstepd above it, or 0 */
};

/* By its cgroup, or by its ancestors where Slurm uses no cgroups. */
struct task_job task_job_find(struct proc_thread thread);

/* From the title of a slurmstepd; 0 if that fails. Unlike the above, this can block. */
int64_t task_job_of_stepd(int root, int64_t stepd);

#endif
