/* A policy together with this site's settings for it. */
#ifndef JOB_SUBMIT_ENGINE_RULE_H
#define JOB_SUBMIT_ENGINE_RULE_H

#include <time.h>

#include "common/settings/settings.h"
#include "job_submit/engine/conduct_config.h"
#include "job_submit/engine/policy.h"

enum on_error {
    ON_ERROR_SKIP,
    ON_ERROR_REJECT
};

struct rule {
    struct policy *policy;
    enum mode mode;     /* in force: the milder of its own and that of [conduct] */
    enum mode own_mode; /* it runs in this one; evaluate() then softens the whole verdict */
    const char *only_partitions, *except_partitions; /* comma-separated, or NULL */
    enum on_error on_error;
    bool waivable;
    const char *link;            /* the site's own page about it, or NULL */
    struct policy_value *values; /* one for each of the policy's settings */

    int failures;         /* in a row */
    time_t resting_until; /* a rule that fails on any job is not run for a while */
};

/* Takes over `policy`, and reads the section of its name. Fails only for want of memory. */
int rule_init(struct rule *rule, struct policy *policy, const struct conduct_config *config,
              struct problem_list *problems);

/* Whether any of a job's partitions is one in which the rule holds. */
bool rule_covers(const struct rule *rule, const char *partitions);

/* Whether every rule has that key, so that no policy may declare it. */
bool rule_owns_key(const char *key);

/* Reads `entry` as the setting called `key`. Gives the setting's index, or reports and gives -1. */
int rule_parse_setting(const struct rule *rule, const struct settings_file *file,
                       const struct setting *entry, const char *key, struct policy_value *value,
                       struct problem_list *problems);

#endif
