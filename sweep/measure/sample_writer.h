/* Adds rows to samples.csv. One process at a time does, and a row is there whole or not at all. */
#ifndef SWEEP_MEASURE_SAMPLE_WRITER_H
#define SWEEP_MEASURE_SAMPLE_WRITER_H

#include "sweep/measure/figures.h"
#include "sweep/measure/measurement.h"
#include "sweep/plan/sweep_plan.h"

struct finished_run {
    int count;
    int sample;
    const char *failure; /* or NULL */
    struct measurement measurement;
    double figures[FIGURES_MOST];
    const char *launcher;
    const char *started;
    const char *output;
};

int sample_writer_create(const struct plan *plan, const struct figures *figures,
                         struct problem *problem);

/* Fails if the file has lost the header that the plan gave it, as in a spreadsheet. */
int sample_writer_check(const struct plan *plan, const struct figures *figures,
                        struct problem *problem);

/* Gives the file, locked until it is closed. A job waits for the lock, and a local sweep fails. */
int sample_writer_open(const struct plan *plan, struct problem *problem);

int sample_writer_append(int file, const struct plan *plan, const struct figures *figures,
                         const struct finished_run *run, struct problem *problem);

#endif
