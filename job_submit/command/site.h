/* Where this site keeps its settings, and the rulebook that they make. */
#ifndef COMMAND_SITE_H
#define COMMAND_SITE_H

#include "job_submit/command/invocation.h"
#include "job_submit/engine/rulebook.h"

/* As Slurm's commands find it: SLURM_CONF, else the built-in path, else slurmd's cached copy. */
const char *site_slurm_conf(void);

/* --config, else conduct.conf beside the slurm.conf in use. `path` has PATH_MAX bytes. */
void site_config_path(const struct invocation *invocation, char *path);

/*
 * The rulebook that --config and --policies describe, with whatever loads. NULL, after complaining,
 * if either of them names nothing. Problems go into `problems`, or with NULL to stderr.
 */
struct rulebook *site_rulebook(const struct invocation *invocation, struct problem_list *problems);

/* Prints each problem to stderr. */
void site_complain(const struct problem_list *problems);

/* Complains that there is no such rule, and returns STATUS_TROUBLE. */
int site_complain_of_rule(const struct rulebook *rulebook, const char *id);

#endif
