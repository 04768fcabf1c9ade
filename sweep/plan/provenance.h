/* What makes the samples of a sweep alike: the same program, under the same variables. */
#ifndef SWEEP_PLAN_PROVENANCE_H
#define SWEEP_PLAN_PROVENANCE_H

#include "sweep/plan/sweep_plan.h"

/* Fills in the directory, variables and checksums. Fails if the program cannot be run. */
int provenance_record(struct plan *plan, struct problem *problem);

/* Gives the variables that matter their saved values, and unsets those that had none. */
void provenance_restore_variables(const struct plan *plan);

/* Fails if one of the user's own executables in the command has changed. */
int provenance_verify(const struct plan *plan, struct problem *problem);

#endif
