/* Everything that is in force: conduct.conf, the policies, the grants and the messages. */
#ifndef JOB_SUBMIT_ENGINE_RULEBOOK_H
#define JOB_SUBMIT_ENGINE_RULEBOOK_H

#include "job_submit/engine/catalog.h"
#include "job_submit/engine/conduct_config.h"
#include "job_submit/engine/grant.h"
#include "job_submit/engine/rule.h"
#include "job_submit/engine/rulebook_sources.h"

struct rulebook {
    struct conduct_config *config;
    struct catalog *catalog;
    struct rule *rules; /* in the order in which they run */
    size_t rule_count;
    struct grant *grants;
    size_t grant_count;
    struct sources sources;
    size_t stale_count; /* of the files for which a last good version stands in */
    struct arena arena;
};

/*
 * Loads what it can, and reports each problem with its file and line and with what it means for
 * enforcement. Where an edit has broken something that `previous` has, the new rulebook gets that
 * last good version. `previous` may be NULL, or in use by another thread. NULL only when memory
 * ran out. A `policy_dir` that is not NULL replaces the one in the settings.
 *
 * A policy is a file NAME.lua whose NAME is of letters, digits, '-' and '_'. Another .lua file
 * is reported. Hidden files and the rest, such as NAME.examples, are passed over. A policy and
 * the modules that it requires load, or keep their last good versions, together.
 */
struct rulebook *rulebook_load(const char *config_path, const char *policy_dir,
                               const struct rulebook *previous, struct problem_list *problems);

/* The same with the last good versions that a controller has stored, which may be NULL. */
struct rulebook *rulebook_resume(const char *config_path, const char *policy_dir,
                                 const struct sources *last_good, struct problem_list *problems);

/* The same from settings that are already read, which it takes over. */
struct rulebook *rulebook_create(struct settings_file *file, const char *policy_dir,
                                 const struct rulebook *previous, struct problem_list *problems);

void rulebook_destroy(struct rulebook *rulebook);

/* NULL if there is no such rule. */
const struct rule *rulebook_rule(const struct rulebook *rulebook, const char *id);

#endif
