/* [grant NAME]: other settings, or an exemption, for some people until a date. */
#ifndef JOB_SUBMIT_ENGINE_GRANT_H
#define JOB_SUBMIT_ENGINE_GRANT_H

#include "job_submit/engine/rule.h"

/* What a grant does to one rule. */
struct grant_term {
    const struct rule *rule;
    int setting; /* -1 for an exemption */
    struct policy_value value;
};

/* It applies to a job that matches each of the lists that it has. */
struct grant {
    const char *name;
    int line;
    const char *users, *groups, *accounts; /* comma-separated, or NULL */
    const char *until;                     /* its last day, as written */
    time_t lapses;
    struct grant_term *terms;
    size_t term_count;
};

/* A grant with any problem is reported and gives -1: half of one might give too much away. */
int grant_init(struct grant *grant, const struct settings_file *file,
               const struct settings_section *section, const struct rule *rules, size_t rule_count,
               struct arena *arena, struct problem_list *problems);

/* Without accounts_enforced anyone can name any account, so an account alone then earns nothing. */
bool grant_applies(const struct grant *grant, const struct request *job, time_t now,
                   bool accounts_enforced);

#endif
