/*
 * Lets the rules choose a card for a job whose turn has come, as often as things change, and tells
 * them when Slurm has not started it there. Needs the job write lock.
 */
#ifndef CONTROLLER_STEERING_H
#define CONTROLLER_STEERING_H

#include "job_submit/adapter/controller/job_prospect.h"
#include "job_submit/record/id_table.h"

struct id_table steering_table(void);

/*
 * Reviews each component. `prospect` is the job's from before, and is brought up to date. Gives
 * whether the job was judged; if not, its notes are as they were.
 */
bool steering_review(struct plugin *plugin, job_record_t *job, enum outlook outlook,
                     struct job_prospect *prospect, time_t now);

/* Forgets the jobs that no longer wait for nodes. */
void steering_prune(struct id_table *table);

#endif
