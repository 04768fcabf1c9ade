/* A file on its way into a job's folder. It gets its name only when whole, and replaces nothing. */
#ifndef WEB_JOB_JOB_UPLOAD_H
#define WEB_JOB_JOB_UPLOAD_H

#include <stdbool.h>
#include <stddef.h>

#include "web/job/job_folder.h"

struct job_upload;

/* Each function that fails leaves errno at EEXIST if the name is taken, or EINVAL if it is bad. */
struct job_upload *job_upload_begin(const struct job_folder *folder, const char *name,
                                    bool is_program, struct problem *problem);

/* A failure is kept for job_upload_finish(). */
void job_upload_add(struct job_upload *upload, const char *bytes, size_t length);

int job_upload_finish(struct job_upload *upload, struct problem *problem);

/* Removes what was not finished. Accepts NULL. */
void job_upload_destroy(struct job_upload *upload);

/* Copies one job's upload to another job. */
int job_upload_copy(const struct job_folder *from, const struct job_folder *to, const char *name,
                    struct problem *problem);

/* A file that is gone already is no failure. */
int job_upload_remove(const struct job_folder *folder, const char *name, struct problem *problem);

#endif
