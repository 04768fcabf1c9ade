/*
 * Lets the rules choose a card for a job whose turn has come, as often as things change, and tells
 * them when Slurm has not started it there. Needs the job write lock.
 */
#ifndef JOB_SUBMIT_PLUGIN_STEERING_H
#define JOB_SUBMIT_PLUGIN_STEERING_H

#include "common/id_table.h"
#include "job_submit/plugin/pending_job.h"

struct id_table steering_table(void);

/*
 * Reviews each component. `pending` is the job's from before, and is brought up to date. Gives
 * whether the job was judged; if not, its notes are as they were.
 */
bool steering_review(struct plugin *plugin, job_record_t *job, enum assumption assumption,
                     struct pending_job *pending, time_t now);

/* Forgets the jobs that no longer wait for nodes. */
void steering_prune(struct id_table *table);

#endif
