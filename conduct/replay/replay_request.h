/*
 * A logged request, judged again by other rules. The log has no script, command line or
 * environment, nor the cluster's load, so what a rule decides after reading those is uncertain: it
 * is noted as such, and never given as a difference.
 */
#ifndef CONDUCT_REPLAY_REPLAY_REQUEST_H
#define CONDUCT_REPLAY_REPLAY_REQUEST_H

#include "joblog/decision.h"

enum missing_input {
    MISSING_INPUT_SCRIPT,
    MISSING_INPUT_COMMAND_LINE,
    MISSING_INPUT_ENV,
    MISSING_INPUT_LIVE,
    MISSING_INPUT_COUNT
};
extern const char *const missing_input_names[];

/* In a rule's outcomes ("refused,waived"), or in the value that it gives a field. NULL is none. */
struct difference {
    const char *rule;
    const char *field; /* NULL for outcomes */
    const char *logged, *now;
    struct difference *next;
};

/* A rule that read what the log lacks. */
struct uncertainty {
    const char *rule;
    bool missing_inputs[MISSING_INPUT_COUNT];
    bool hides_difference; /* without them, it did come out differently */

    bool affects_changes, affects_outcomes;
    struct change *certain_changes; /* those that it had made before */
    struct uncertainty *next;
};

struct replay_result {
    bool accepted;
    struct difference *differences; /* of a refused request, only those in outcomes */
    struct uncertainty *uncertainties;

    const struct rulebook *rulebook;
    const struct cluster *cluster;
    const struct decision *logged;
    struct verdict verdict;
    struct arena arena;
};

/* Fails only for want of memory. Either way the caller ends with replay_free(). */
int replay_run(struct replay_result *replayed, struct rulebook *rulebook,
               const struct cluster *cluster, const struct decision *logged);
void replay_free(struct replay_result *replayed);

/* The second half of replay_run(): fills `accepted` and `differences` from the rest. */
void replay_compare(struct replay_result *replayed);

/* NULL if that rule read nothing that the log lacks. */
struct uncertainty *replay_uncertainty(const struct replay_result *replayed, const char *rule);

#endif
