/* All that differs, for a client, from Slurm 22.05 to 26.05. Private to this folder. */
#ifndef CONDUCT_CLIENT_LIBSLURM_VERSIONS_H
#define CONDUCT_CLIENT_LIBSLURM_VERSIONS_H

#include <slurm/slurm.h>

#define SINCE(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

#if !SINCE(23, 2)
typedef struct xlist list_t;
#endif

#if !SINCE(24, 5)
#define CONF_FLAG_ASRU CTL_CONF_ASRU
#define slurm_job_state_reason_string slurm_job_reason_string
#endif

/* libslurm exports it, but no public header has it. */
const char *slurm_job_state_reason_string(enum job_state_reason reason);

#if SINCE(25, 11)
#define JOB_ID(info) ((info)->step_id.job_id)
#else
#define JOB_ID(info) ((info)->job_id)
#define SELECT_ONE_TASK_PER_CORE CR_ONE_TASK_PER_CORE
#endif

#if !SINCE(26, 5)
#define slurm_free_conf slurm_free_ctl_conf
#endif

struct allocated {
    uint16_t cpus;
    uint64_t memory;
};

static inline struct allocated allocated_on(const node_info_t *info)
{
#if SINCE(25, 5)
    return (struct allocated){info->alloc_cpus, info->alloc_memory};
#else
    struct allocated allocated = {0, 0};

    slurm_get_select_nodeinfo(info->select_nodeinfo, SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED,
                              &allocated.cpus);
    slurm_get_select_nodeinfo(info->select_nodeinfo, SELECT_NODEDATA_MEM_ALLOC,
                              NODE_STATE_ALLOCATED, &allocated.memory);
    return allocated;
#endif
}

#endif
