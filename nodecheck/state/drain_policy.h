/* Whose the node's drain is, and what to do about it. Nothing here touches the world. */
#ifndef NODECHECK_STATE_DRAIN_POLICY_H
#define NODECHECK_STATE_DRAIN_POLICY_H

#include "nodecheck/state/node_state.h"

enum standing {
    STANDING_UNKNOWN, /* the controller did not say */
    STANDING_IN_SERVICE,
    STANDING_OURS,    /* drained by us, or by Slurm for "Kill task failed" */
    STANDING_FOREIGN, /* drained by somebody else, or down */
};

enum standing decide_standing(const struct node_record *node, const struct state *state,
                              const struct config *config);

/* Also counts the clean runs in `state`. */
enum action decide_action(enum standing standing, const struct node_record *node,
                          const struct findings *findings, const struct config *config,
                          struct state *state);

#endif
