/* Where this site keeps its settings, and the rulebook that they make. */
#ifndef CONDUCT_SITE_H
#define CONDUCT_SITE_H

#include "common/cli/arguments.h"
#include "job_submit/engine/rulebook.h"

/* As Slurm's commands find it: SLURM_CONF, else the built-in path, else slurmd's cached copy. */
const char *site_slurm_conf(void);

/*
 * This machine's settings are in --config, else in CONDUCT_CONF, else in conduct.conf beside the
 * slurm.conf in use. Each of these three has whatever loads, and adds the rest to `problems`. NULL,
 * after complaining, if an option names nothing of its kind.
 */

/* The rulebook that those settings and --policies describe. */
struct rulebook *site_own_rulebook(const struct arguments *arguments,
                                   struct problem_list *problems);

/* The rules in force: those in publish_dir if it has any and no candidate is named, else our own.
 */
struct rulebook *site_rulebook(const struct arguments *arguments, struct problem_list *problems);

/* For reading the log, which is in its state_dir: ours if this user can read it, else published. */
struct conduct_config *site_config(const struct arguments *arguments,
                                   struct problem_list *problems);

/* The rulebook that a controller stored in `file`. NULL for want of memory. */
struct rulebook *site_stored_rulebook(const struct sources *stored, const char *file,
                                      struct problem_list *problems);

/* Of this machine's settings. The second: they have no state_dir, and another machine publishes. */
bool site_has_only_publish_dir(const struct conduct_config *config);
bool site_is_login_node(const struct conduct_config *config);

/* Prints each problem to stderr. */
void site_complain(const struct problem_list *problems);

/* Complains that there is no such rule, and returns STATUS_TROUBLE. */
int site_complain_of_rule(const struct rulebook *rulebook, const char *id);

#endif
