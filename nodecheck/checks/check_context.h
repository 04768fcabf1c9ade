/* What the checks of one run have to work with, and the services that they share. */
#ifndef NODECHECK_CHECKS_CHECK_CONTEXT_H
#define NODECHECK_CHECKS_CHECK_CONTEXT_H

#include "nodecheck/base/node_finding.h"
#include "nodecheck/base/worker.h"
#include "nodecheck/kernel/task_scan.h"
#include "nodecheck/settings/node_config.h"
#include "nodecheck/state/drain_policy.h"
#include "nodecheck/state/node_state.h"

/* The time that all look-ups of names in a run share. */
#define LOOKUPS_MS 1000

struct inspection {
    const struct config *config;
    const char *node_name;
    struct state *state;
    bool remembers; /* whether the state comes from an earlier run of this boot */
    struct crew *crew;
    struct findings *findings;

    /* Known once the workers have ended. */
    int64_t now_ms;
    enum standing standing;
    struct node_record node;
    const struct worker *census_worker;
    int64_t lookups_left_ms;
};

/* Starts the census, unless another check has. Returns NULL, to serve as a check's `start`. */
const void *inspection_start_census(struct inspection *inspection);

/* NULL if there is none, which is then reported as `unknown` of that check. */
const struct census *inspection_census(struct inspection *inspection, enum check_id check);

/* Whether we have the node drained for this cause. */
bool inspection_drained_for(const struct inspection *inspection, const char *cause);

/* Looks up the user's name and the job. Once LOOKUPS_MS are spent, numbers must do. */
struct culprit inspection_culprit(struct inspection *inspection, const struct task *task);

/* Reports as `unknown` why a worker is not done. */
void inspection_give_up(struct inspection *inspection, enum check_id check,
                        const struct worker *worker);

#endif
