/*
 * Tries whether a policy that says `pure = true` keeps that promise, on which the call cache relies
 * (precedent.h). It is for `conduct test`: too slow for the controller, and it empties the
 * policy's globals.
 */
#ifndef ENGINE_PURITY_H
#define ENGINE_PURITY_H

#include "job_submit/engine/judge.h"

/*
 * Judges the inquiry's job twice each as submitted, edited and waiting. Fails, saying what to do,
 * if the rule leaves a trace in anything that its next call could read, or decides otherwise the
 * second time. A rule that is not marked pure passes.
 */
int purity_check(const struct rulebook *rulebook, const char *id, const struct inquiry *inquiry,
                 struct problem *problem);

#endif
