/*
 * How running jobs use their cards: the nodes' samples, matched to each job by its allocation.
 * Needs the job and node read locks. Takes time in step with the nodes, and with a job's cards.
 */
#ifndef JOB_SUBMIT_PLUGIN_JOB_GPU_USE_H
#define JOB_SUBMIT_PLUGIN_JOB_GPU_USE_H

#include "common/slice.h"
#include "common/slurm/gpu_use.h"
#include "job_submit/plugin/slurmctld.h"
#include "joblog/gpu_meter.h"

struct job_card {
    const char *node;
    size_t index;                /* Slurm's, the 1 of "IDX:1" */
    struct slice type;           /* empty if it has none */
    struct gpu_card_use figures; /* as gpu_use_of_card() gives them, so any may be unknown */
    int64_t sampled, until;      /* the times of its node's sample, or 0 */
};

struct job_cards {
    const struct job_card *items;
    size_t count;
};

/* Starts as {0}. */
struct job_gpu_use {
    struct node_sample **nodes; /* by Slurm's node index; NULL for a node with no sample */
    size_t node_count;
    size_t sample_count; /* with 0, nothing is known of any card */
    struct job_card *cards;
    size_t card_capacity;
};

/* Its start or, if it has been suspended, when it was resumed. Idleness counts from then. */
static inline time_t job_running_since(const job_record_t *job)
{
    return MAX(job->start_time, job->suspend_time);
}

/* Reads the Extra fields that have changed. For want of memory, a node has no sample. */
void job_gpu_use_refresh(struct job_gpu_use *use);

/*
 * A job's cards, node by node, as of a refresh under the same locks. None if the job is not
 * running, or for want of memory. They last until the next call, or until the locks are let go.
 */
struct job_cards job_gpu_use_cards(struct job_gpu_use *use, const job_record_t *job, time_t now);

/* The same cards summed up, for the recorder. */
struct gpu_reading job_gpu_use_reading(struct job_gpu_use *use, const job_record_t *job,
                                       time_t now);

void job_gpu_use_free(struct job_gpu_use *use);

#endif
