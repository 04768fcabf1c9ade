/*
 * The folder of one job of the page. The page names it before the job exists, so that uploads have
 * a place. Its record marks it as submitted, and outlasts Slurm's memory of the job.
 */
#ifndef WEB_JOB_JOB_FOLDER_H
#define WEB_JOB_JOB_FOLDER_H

#include <json.h>
#include <limits.h>
#include <stdbool.h>

#include "web/base/web_account.h"

struct job_folder {
    char path[PATH_MAX];
};

/* False unless the key has 8 to 64 lower-case letters, digits and dashes. Touches no file. */
bool job_folder_of(const struct web_account *account, const char *key, struct job_folder *folder);

/* Opens the folder, which is made if need be. A symbolic link is refused. */
int job_folder_open(const struct job_folder *folder, struct problem *problem);

/* NULL if it has no record that this version can read. */
json_object *job_folder_record(const struct job_folder *folder);

int job_folder_save(const struct job_folder *folder, json_object *record, struct problem *problem);

/* The newest 200 records, each with its `key`, newest first. */
json_object *job_folder_records(const struct web_account *account);

#endif
