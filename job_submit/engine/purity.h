/*
 * Tries whether a policy that says `pure = true` keeps that promise, on which the call cache relies
 * (call_cache.h). It is for `conduct test`: too slow for the controller, and it empties the
 * policy's globals.
 */
#ifndef JOB_SUBMIT_ENGINE_PURITY_H
#define JOB_SUBMIT_ENGINE_PURITY_H

#include "job_submit/engine/evaluate.h"

/*
 * Judges the input's job twice each as submitted, edited and waiting. Fails, saying what to do,
 * if the rule leaves a trace in anything that its next call could read, or decides otherwise the
 * second time. A rule that is not marked pure passes.
 */
int purity_check(const struct rulebook *rulebook, const char *id, const struct eval_input *input,
                 struct problem *problem);

#endif
