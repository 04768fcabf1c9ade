/* The command lines of `run` and `resume`, where our options and sbatch's may be mixed. */
#ifndef SWEEP_COMMANDS_RUN_OPTIONS_H
#define SWEEP_COMMANDS_RUN_OPTIONS_H

#include "sweep/plan/sweep_plan.h"

struct run_options {
    const char *name; /* the sweep's folder, as it was typed */
    bool wait;
};

/* Fills in what the user chose of the plan. Exits after --help. */
int run_options_parse(char **argv, struct run_options *options, struct plan *plan,
                      struct problem *problem);

int resume_options_parse(char **argv, struct run_options *options,
                         struct string_list *sbatch_options, struct problem *problem);

#endif
