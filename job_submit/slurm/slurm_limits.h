/* A cluster's limits, which the controller's records and its replies to a client encode alike. */
#ifndef JOB_SUBMIT_SLURM_SLURM_LIMITS_H
#define JOB_SUBMIT_SLURM_SLURM_LIMITS_H

#include <slurm/slurm.h>

#include "job_submit/model/request.h"

/* See struct cluster_spec. */
#define REPEATS_GPUS (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0))

static inline int64_t limit_from_slurm(uint32_t limit)
{
    return limit >= NO_VAL ? UNLIMITED : (int64_t)limit;
}

struct memory_cap {
    int64_t per_node, per_cpu; /* in MiB; at least one is UNLIMITED */
};

/* One member holds MaxMemPerNode or MaxMemPerCPU. A partition with neither has the cluster's. */
static inline struct memory_cap memory_cap_from_slurm(uint64_t own, uint64_t of_cluster)
{
    const uint64_t cap = own ? own : of_cluster;
    const int64_t mib = cap & ~MEM_PER_CPU ? (int64_t)(cap & ~MEM_PER_CPU) : UNLIMITED;

    return cap & MEM_PER_CPU ? (struct memory_cap){UNLIMITED, mib}
                             : (struct memory_cap){mib, UNLIMITED};
}

#endif
