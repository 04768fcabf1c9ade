/* Words a verdict for the job's owner: translated, wrapped, and with each fix on one line. */
#ifndef JOB_SUBMIT_ENGINE_MESSAGE_H
#define JOB_SUBMIT_ENGINE_MESSAGE_H

#include "job_submit/engine/catalog.h"
#include "job_submit/engine/policy.h"

/* Marks a sentence for the translators. */
#define TRANSLATABLE(english) english

/* Adds the lines for sbatch to print, if any, with no final line end. */
void message_for_verdict(const struct verdict *verdict, const struct catalog *catalog,
                         struct text *text);

/* Adds a rule's `summary` or `why`, translated, with `values` for the settings that it names. */
void message_about_rule(const struct policy *policy, const struct policy_value *values,
                        const struct catalog *catalog, const char *english, struct text *text);

/* A placeholder such as {name} or {name:size}, and the plain text before it. */
struct placeholder {
    struct slice before;
    struct slice name; /* empty after the last one */
    struct slice style;
};

/* Takes the next piece off `rest`. */
bool message_next(struct slice *rest, struct placeholder *placeholder);

#endif
