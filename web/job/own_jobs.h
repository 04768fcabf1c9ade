/*
 * The user's jobs: those that Slurm knows, however they were submitted, and those of the page that
 * it has forgotten. An array is one job. A job has:
 *
 *     id, name, submitted, work_dir, stdout, stderr, is_array
 *     states      how many of its runs are in each of Slurm's states, or ENDED if nobody saw how
 *     key         of its folder, if the page submitted it
 *     in_queue, reason, time_used, time_limit, partition, nodes, exit_code     while Slurm knows it
 *
 * All of these may be called from any thread.
 */
#ifndef WEB_JOB_OWN_JOBS_H
#define WEB_JOB_OWN_JOBS_H

#include <json.h>

#include "web/base/web_account.h"

/*
 * Newest first. Adds to `trouble` if Slurm does not answer, and then gives only the page's own.
 * Slurm is asked at most every two seconds.
 */
json_object *own_jobs_list(const struct web_account *account, struct text *trouble);

/* NULL if the user has no such job. */
json_object *own_jobs_find(const struct web_account *account, int64_t id, struct text *trouble);

/* After a submission or a cancellation: Slurm is asked again. */
void own_jobs_refresh(void);

#endif
