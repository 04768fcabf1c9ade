/* Limits on a request's size, within which no user can make a shipped rule run out of budget. */
#ifndef JOB_SUBMIT_ENGINE_SIZE_LIMITS_H
#define JOB_SUBMIT_ENGINE_SIZE_LIMITS_H

#include "job_submit/engine/eval_input.h"

/*
 * Fails, naming the field and its limit, for a request too large to judge in good time. Of a job
 * that exists only what an edit brings counts, so that it is still judged however large it is.
 */
int size_limits_check(const struct eval_input *input, struct problem *problem);

#endif
