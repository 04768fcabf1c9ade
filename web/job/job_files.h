/*
 * The files of one of own_jobs.h's jobs: arrays of {path, size}. A path starts at the job's working
 * folder, unless it is absolute. Only plain files count, and only if changed since the submission.
 */
#ifndef WEB_JOB_JOB_FILES_H
#define WEB_JOB_JOB_FILES_H

#include <json.h>
#include <stdbool.h>

#include "common/text.h"
#include "web/base/web_account.h"

/* Adds a glob that matches what Slurm makes of a pattern such as "%x-%A_%a.out". */
void job_files_glob(const json_object *job, const char *user, const char *pattern,
                    struct text *glob);

/* Its stdout and stderr, of every run. */
json_object *job_files_outputs(const json_object *job, const char *user);

/* What is in its working folder, without hidden files or other jobs' folders. Follows no link. */
json_object *job_files_results(const json_object *job, const struct web_account *account,
                               bool *is_cut_short);

/* Opens a path that one of the two lists has, and no other. -1 if neither has it. */
int job_files_open(const json_object *job, const struct web_account *account, const char *path);

#endif
