/* Prints each request that differs as it is found, and the totals at the end. */
#ifndef CONDUCT_REPLAY_REPLAY_PRINT_H
#define CONDUCT_REPLAY_REPLAY_PRINT_H

#include "conduct/log/log_walk.h"
#include "conduct/replay/replay_request.h"
#include "joblog/read/totals.h"

enum effect {
    EFFECT_NOW_REFUSED,
    EFFECT_NOW_ACCEPTED,
    EFFECT_OTHER
};

enum uncertainty_sum {
    UNCERTAINTY_REQUESTS,
    UNCERTAINTY_MAY_DIFFER
};

struct replay_results {
    bool as_json;
    int64_t replayed, different;
    int64_t without_cluster, cut; /* requests that could not be replayed */
    struct totals effects;        /* by rule and user */
    struct totals uncertainties;  /* by rule and what it lacked */
};

/* Call it before counting the request among the different ones. */
void replay_print_request(const struct replay_results *results, const struct log_entry *entry,
                          const struct replay_result *replayed);

/* -1 for want of memory. */
int replay_print_end(struct replay_results *results, const struct log_walk *walk);

#endif
