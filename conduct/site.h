/* Where this site keeps its settings, and the rulebook that they make. */
#ifndef CONDUCT_SITE_H
#define CONDUCT_SITE_H

#include "common/cli/arguments.h"
#include "job_submit/engine/rulebook.h"

/* As Slurm's commands find it: SLURM_CONF, else the built-in path, else slurmd's cached copy. */
const char *site_slurm_conf(void);

/*
 * The settings in --config, else in conduct.conf beside the slurm.conf in use; and the rulebook
 * that they and --policies describe. Each has whatever loads, and adds the rest to `problems`.
 * NULL, after complaining, if an option names nothing of its kind.
 */
struct conduct_config *site_config(const struct arguments *arguments,
                                   struct problem_list *problems);
struct rulebook *site_rulebook(const struct arguments *arguments, struct problem_list *problems);

/* Prints each problem to stderr. */
void site_complain(const struct problem_list *problems);

/* Complains that there is no such rule, and returns STATUS_TROUBLE. */
int site_complain_of_rule(const struct rulebook *rulebook, const char *id);

#endif
