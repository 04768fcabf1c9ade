/* One rule in words, with this site's numbers filled in. */
#ifndef CONDUCT_RULES_RULE_DESCRIPTION_H
#define CONDUCT_RULES_RULE_DESCRIPTION_H

#include "job_submit/engine/rulebook.h"

struct grant_entry {
    const struct grant *grant;
    const char *terms;    /* "max = 4, exception_max = 8", or "exempt" */
    const char *sentence; /* those, for whom and until when */
};

struct rule_description {
    const struct rule *rule;
    const char *summary;
    const char *why;            /* or NULL */
    const char **values;        /* one for each of the policy's options */
    struct grant_entry *grants; /* those that touch the rule and have not lapsed */
    size_t grant_count;
};

/* Fails only for want of memory. */
int rule_description_fill(struct rule_description *description, const struct rulebook *rulebook,
                          const struct rule *rule, time_t now, struct arena *arena);

/* The text or list that a rule's setting has, or NULL, also if the rule is absent or off. */
const char *rule_setting(const struct rulebook *rulebook, const char *id, const char *name);

#endif
