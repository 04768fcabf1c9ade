/* Where this site keeps its settings, and the rulebook that they make. */
#ifndef CONDUCT_SITE_H
#define CONDUCT_SITE_H

#include "common/cli/arguments.h"
#include "common/settings/site_paths.h"
#include "job_submit/engine/rulebook.h"

/*
 * This machine's settings are in --config, else in site_conduct_conf(). Each of these four has
 * whatever loads, and adds the rest to `problems`. NULL, after complaining, if an option names
 * nothing of its kind.
 */

struct conduct_config *site_own_config(const struct arguments *arguments,
                                       struct problem_list *problems);

/* The rulebook that those settings and --policies describe. */
struct rulebook *site_own_rulebook(const struct arguments *arguments,
                                   struct problem_list *problems);

/* The rules in force: those in publish_dir unless a candidate is named, else our own. */
struct rulebook *site_rulebook(const struct arguments *arguments, struct problem_list *problems);

/*
 * Its state_dir has the log: ours if this user can read it, else the published one. Also NULL,
 * after complaining, if that is not to be had.
 */
struct conduct_config *site_log_config(const struct arguments *arguments, bool *is_published,
                                       struct problem_list *problems);

/* Ends a report in words on the published log, by saying what that lacks. */
void site_print_published_note(void);

/* The rulebook that a controller stored in `file`. NULL for want of memory. */
struct rulebook *site_stored_rulebook(const struct sources *stored, const char *file,
                                      struct problem_list *problems);

/* False for the sections of `conduct data` and `conduct web`, which any machine may have. */
bool site_is_rules_section(const struct settings_section *section);

/* Of this machine's settings. The second: they have no state_dir, and another machine publishes. */
bool site_has_only_publish_dir(const struct conduct_config *config);
bool site_is_login_node(const struct conduct_config *config);

/* Prints each problem to stderr. */
void site_complain(const struct problem_list *problems);

/* Complains that there is no such rule, and returns STATUS_TROUBLE. */
int site_complain_of_rule(const struct rulebook *rulebook, const char *id);

#endif
