/* Loads a policy into a sandbox of its own, and calls it. Only policy_create() reads the disk. */
#ifndef JOB_SUBMIT_ENGINE_POLICY_RUN_H
#define JOB_SUBMIT_ENGINE_POLICY_RUN_H

#include "job_submit/engine/policy.h"

/*
 * Loads FOLDER/ID.lua and the modules that it requires, or else their `stored` versions. The
 * problem names the file and line. errno is ENOMEM if the machine's memory is to blame.
 */
struct policy *policy_create(const char *folder, const char *id, const struct source *stored,
                             struct sandbox_budget budget, struct problem *problem);
void policy_destroy(struct policy *policy);

/* Loads it again into a fresh sandbox, with empty globals. If that fails, it keeps the old one. */
int policy_renew(struct policy *policy);

/* Runs eval->hook on eval->job. A policy that runs out of memory is renewed. */
enum sandbox_result policy_call(struct policy *policy, struct eval_state *eval,
                                struct problem *problem);

#endif
