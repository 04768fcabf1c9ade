/*
 * Runs the rewrites, then the checks; for EVENT_WATCH, the watches instead. One thread at a time
 * may use a rulebook.
 */
#ifndef JOB_SUBMIT_ENGINE_EVALUATE_H
#define JOB_SUBMIT_ENGINE_EVALUATE_H

#include "job_submit/engine/eval_input.h"
#include "job_submit/engine/rulebook.h"
#include "job_submit/engine/verdict.h"

/*
 * A policy that fails is a finding, not a failure: -1 means that memory ran out. Either way the
 * caller ends with verdict_free(). With `before`, what the edit does not worsen is tolerated, and
 * a job that predates the rules is not rewritten for an edit that changes nothing for them.
 */
int evaluate(struct rulebook *rulebook, const struct eval_input *input, struct verdict *verdict);

#endif
