/* A person's GPU limit, and what their jobs take of it. */
#ifndef CONDUCT_STATUS_PERSON_LIMIT_H
#define CONDUCT_STATUS_PERSON_LIMIT_H

#include "conduct/status/lab_status.h"

/*
 * Prices the person's jobs, whose GPUs are known, and sums them up. The limit is the one that the
 * controller has noted on those jobs. Failing that it is the rulebook's, which may be NULL.
 */
void person_limit_count(struct status_person *person, const struct job_queue *queue,
                        const struct rulebook *rulebook, struct arena *arena);

/* Whether a rule has given the job that role, such as "benchmark". */
bool job_has_role(const struct queued_job *job, const char *role);

#endif
