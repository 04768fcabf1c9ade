/*
 * Changes the node in Slurm, without ever hiding a failed prolog or epilog. Slurm would have
 * drained the node for that, had we not. So the drain is then handed over to the admins, as it is
 * if an undrain is due and such a failure cannot be ruled out. This can block.
 */
#ifndef NODECHECK_RUN_NODE_UPDATE_H
#define NODECHECK_RUN_NODE_UPDATE_H

#include "nodecheck/slurm/controller.h"
#include "nodecheck/state/node_state.h"

struct node_update {
    const struct controller *controller;
    const struct node_record *node; /* as the run saw it */
    enum action action;
    const struct reason *reason;
    bool is_our_drain;
    bool dry_run;
    struct epilog_watch watch;
};

struct node_update_result {
    struct reason handover;    /* that the node got instead of the action; or "" */
    struct epilog_watch watch; /* for the next run */
};

/* For a node that is about to be drained, and that was `node` at that time of boot_clock_now(). */
struct epilog_watch node_update_start_watch(const struct node_record *node, int64_t seen_ms);

/* A worker's function, from a struct node_update to a struct node_update_result. */
int node_update_send(const void *input, void *output, struct problem *problem);

#endif
