/* Takes the samples that a sweep still lacks, on the machine or in the job where it is called. */
#ifndef SWEEP_MEASURE_SAMPLE_LOOP_H
#define SWEEP_MEASURE_SAMPLE_LOOP_H

#include "sweep/plan/sweep_plan.h"

/*
 * Runs each count once for each missing sample from `first` to `last`, until that is done or a
 * signal comes. A run that fails is a row, not a failure of this. Changes the current folder.
 */
int sample_loop_run(const struct plan *plan, int first, int last, struct problem *problem);

#endif
