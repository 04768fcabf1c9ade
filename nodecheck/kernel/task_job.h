/* Which Slurm job a process belongs to. */
#ifndef NODECHECK_KERNEL_TASK_JOB_H
#define NODECHECK_KERNEL_TASK_JOB_H

#include <stdbool.h>
#include <stdint.h>

#include "nodecheck/kernel/procfs.h"

struct job_membership {
    bool in_job;
    int64_t id;    /* 0 if the cgroup does not tell */
    int64_t stepd; /* the pid of the slurmstepd above it, or 0 */
};

/* By its cgroup, or by its ancestors where Slurm uses no cgroups. */
struct job_membership job_of(struct thread thread);

/* From the title of a slurmstepd; 0 if that fails. Unlike the above, this can block. */
int64_t job_of_stepd(int root, int64_t stepd);

#endif
