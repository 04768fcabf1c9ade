/* One run of the program at one count: directly, under mpiexec, or as a step of the job. */
#ifndef SWEEP_MEASURE_STEP_LAUNCH_H
#define SWEEP_MEASURE_STEP_LAUNCH_H

#include "sweep/measure/measurement.h"
#include "sweep/plan/sweep_plan.h"

struct launcher {
    const struct plan *plan;
    const char *scratch; /* the root of the copies, or NULL */
    /* The values of srun's --mpi, or the mpiexec programs, that are left to try. */
    struct string_list choices;
    size_t choice;
    bool settled;
};

/* Sets OpenMP's variables. Fails if MPI cannot be launched at all; free the launcher even then. */
int launcher_prepare(struct launcher *launcher, const struct plan *plan, struct problem *problem);

/*
 * Runs the program with its output in a file, which is emptied first. Until the ranks have once
 * formed one job, it runs again with each way to launch them. On failure the problem is a few
 * words, such as "exited with 3".
 */
int launcher_run(struct launcher *launcher, int count, int output, struct measurement *measurement,
                 struct problem *problem);

/* How the ranks were launched last, such as pmix or mpiexec. Empty without MPI. */
const char *launcher_name(const struct launcher *launcher);

void launcher_free(struct launcher *launcher);

/* `conduct-sweep task SCRATCH PROGRAM...`: what a launcher starts in place of each task. */
int task_main(int argc, char **argv);

#endif
