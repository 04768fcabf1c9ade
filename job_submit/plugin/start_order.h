/*
 * Decides which of one person's waiting GPU jobs the scheduler may start, so that they start in
 * priority order, and within the person's limit. docs/internals.md has the invariants.
 */
#ifndef JOB_SUBMIT_PLUGIN_START_ORDER_H
#define JOB_SUBMIT_PLUGIN_START_ORDER_H

#include "job_submit/plugin/owners.h"

struct plugin;

/* A waiting job, or the first component of one, with what Slurm orders its queue by. */
struct waiting_job {
    job_record_t *job;
    uid_t uid;
    uint32_t priority;
    uint32_t rank; /* a reservation comes first, then the partition's tier */
    uint32_t id, task;
    time_t submitted;
};

struct waiting_job waiting_job_of(job_record_t *job);

/* For qsort(): by owner, and then the first to start first. */
int waiting_job_compare(const void *a, const void *b);

/*
 * Opens or closes each of the owner's jobs, which are in that order. Needs the job write lock.
 * False if it ran out of time for the rules, and should be called again soon.
 */
bool start_order_apply(struct plugin *plugin, struct owner *owner, const struct waiting_job *jobs,
                       size_t count, time_t now);

#endif
