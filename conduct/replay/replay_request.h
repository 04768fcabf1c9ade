/*
 * A logged request, judged again by other rules. The log has no script, command line or
 * environment, nor the cluster's load, so what a rule decides after reading those is in doubt: it
 * is noted as such, and never given as a difference.
 */
#ifndef CONDUCT_REPLAY_REPLAY_REQUEST_H
#define CONDUCT_REPLAY_REPLAY_REQUEST_H

#include "joblog/decision.h"

enum gap {
    GAP_SCRIPT,
    GAP_COMMAND_LINE,
    GAP_ENV,
    GAP_LIVE,
    GAP_COUNT
};
extern const char *const gap_names[];

/* In a rule's outcomes ("refused,waived"), or in the value that it gives a field. NULL is none. */
struct difference {
    const char *rule;
    const char *field; /* NULL for outcomes */
    const char *logged, *now;
    struct difference *next;
};

/* A rule that read what the log lacks. */
struct doubt {
    const char *rule;
    bool gaps[GAP_COUNT];
    bool hides_difference; /* without them, it did come out differently */

    bool sways_changes, sways_outcomes;
    struct change *sure_changes; /* those that it had made before */
    struct doubt *next;
};

struct retrial {
    bool accepted;
    struct difference *differences; /* of a refused request, only those in outcomes */
    struct doubt *doubts;

    const struct rulebook *rulebook;
    const struct cluster *cluster;
    const struct decision *logged;
    struct verdict verdict;
    struct arena arena;
};

/* Fails only for want of memory. Either way the caller ends with retrial_free(). */
int retrial_run(struct retrial *retrial, struct rulebook *rulebook, const struct cluster *cluster,
                const struct decision *logged);
void retrial_free(struct retrial *retrial);

/* The second half of retrial_run(): fills `accepted` and `differences` from the rest. */
void retrial_compare(struct retrial *retrial);

/* NULL if that rule read nothing that the log lacks. */
struct doubt *retrial_doubt(const struct retrial *retrial, const char *rule);

#endif
