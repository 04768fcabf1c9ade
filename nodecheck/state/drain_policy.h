/* Whose the node's drain is, and what to do about it. Nothing here touches the world. */
#ifndef NODECHECK_STATE_DRAIN_POLICY_H
#define NODECHECK_STATE_DRAIN_POLICY_H

#include "nodecheck/state/node_state.h"

enum drain_owner {
    OWNER_UNKNOWN, /* the controller did not say */
    OWNER_NONE,
    OWNER_US,    /* drained by us, or by Slurm for "Kill task failed" */
    OWNER_OTHER, /* drained by somebody else, or down */
};

enum drain_owner drain_policy_owner(const struct node_record *node, const struct node_state *state,
                                    const struct node_config *config);

/* Also counts the clean runs in `state`. */
enum action drain_policy_action(enum drain_owner owner, const struct node_record *node,
                                const struct node_findings *findings,
                                const struct node_config *config, struct node_state *state);

#endif
