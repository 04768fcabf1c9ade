/*
 * Judges a job that exists under the rules in force, and carries the verdict out in its record: its
 * notes, its steering, and a hold while it is larger than its owner's limit. Its licences are left
 * to the caller. All of it needs the job write lock.
 */
#ifndef JOB_SUBMIT_PLUGIN_JOB_REVIEW_H
#define JOB_SUBMIT_PLUGIN_JOB_REVIEW_H

#include "job_submit/plugin/job_context.h"

/*
 * Judges one record as an edit that changes nothing or, with `waited_for`, as a wait. False for
 * want of memory. A job is left as it was if the verdict lacks a rule or its owner's names.
 */
bool job_review(struct plugin *plugin, job_record_t *record, enum assumption assumption,
                const char *waited_for);

/* For a pending job that `context` has judged. It frees texts that the context's requests borrow.
 */
void job_review_carry_out(struct job_context *context, job_record_t *record);

/* Holds a job as an admin would. Its owner can still cancel it. */
void job_hold(job_record_t *record, const char *system_comment);

/* Whether the job is held for being larger than its owner's limit. */
bool job_is_held_for_size(const job_record_t *job);

#endif
