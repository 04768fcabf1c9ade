/* A sweep's batches as Slurm jobs, which run one after the other. */
#ifndef SWEEP_COMMANDS_BATCH_JOBS_H
#define SWEEP_COMMANDS_BATCH_JOBS_H

#include "sweep/plan/sweep_progress.h"

/*
 * Inside a job, such as a shell from srun, unsets that job's variables. Its binding and sizes
 * would pass through sbatch to the sweep's own steps.
 */
void batch_jobs_forget_outer_job(void);

/* Builds sbatch's command line, but for the script, and has Slurm and the rules try it. */
int batch_jobs_prepare(const struct plan *plan, struct string_list *sbatch,
                       struct problem *problem);

/* Submits each batch that lacks a sample, and adds the ids. Those may be some, after a failure. */
int batch_jobs_submit(const struct plan *plan, const struct string_list *sbatch,
                      const struct progress *progress, struct string_list *ids,
                      struct problem *problem);

/* Starts as {0}. */
struct queued_jobs {
    struct string_list ids;
    char waiting[100]; /* Slurm's reason, or empty if a job is running */
};

/* Replaces `jobs` by the sweep's jobs that have not ended. */
int batch_jobs_list(const struct plan *plan, struct queued_jobs *jobs, struct problem *problem);

/* Shows the progress until no job is left or a signal comes, then what those jobs logged. */
int batch_jobs_wait(const struct plan *plan, const struct string_list *ids,
                    struct problem *problem);

#endif
