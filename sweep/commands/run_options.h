/* The command lines of `run` and `resume`, where our options and sbatch's may be mixed. */
#ifndef SWEEP_COMMANDS_RUN_OPTIONS_H
#define SWEEP_COMMANDS_RUN_OPTIONS_H

#include "sweep/plan/sweep_plan.h"

/* Fills in what the user chose. The plan's name is the folder as typed. Exits after --help. */
int run_options_parse(char **argv, struct plan *plan, bool *wait, struct problem *problem);

/* The sbatch options are those to add to the saved ones. */
int resume_options_parse(char **argv, const char **folder, struct string_list *sbatch_options,
                         bool *wait, struct problem *problem);

#endif
