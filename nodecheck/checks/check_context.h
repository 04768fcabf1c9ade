/* What the checks of one run have to work with, and the services that they share. */
#ifndef NODECHECK_CHECKS_CHECK_CONTEXT_H
#define NODECHECK_CHECKS_CHECK_CONTEXT_H

#include "nodecheck/base/node_finding.h"
#include "nodecheck/base/worker.h"
#include "nodecheck/kernel/mounts.h"
#include "nodecheck/kernel/task_scan.h"
#include "nodecheck/settings/node_config.h"
#include "nodecheck/state/drain_policy.h"
#include "nodecheck/state/node_state.h"

/* The time that all look-ups of names in a run share. */
#define LOOKUPS_MS 1000

struct check_context {
    const struct node_config *config;
    const char *node_name;
    struct node_state *state;
    bool remembers;              /* whether the state comes from an earlier run of this boot */
    const struct mounts *mounts; /* NULL if the table cannot be read */
    struct worker_set *workers;
    struct node_findings *findings;

    /* Known once the workers have ended. */
    int64_t now_ms;
    enum drain_owner owner;
    struct node_record node;
    const struct worker *scan_worker;
    int64_t lookups_left_ms;
};

/* Starts the task scan, unless another check has. Returns NULL, to serve as a check's `start`. */
const void *check_start_task_scan(struct check_context *context);

/* NULL if there is none, which is then reported as `unknown` of that check. */
const struct task_scan *check_task_scan(struct check_context *context, enum check_id check);

/* Whether we have the node drained for this cause. */
bool check_drained_for(const struct check_context *context, const char *cause);

/* Looks up the user's name and the job. Once LOOKUPS_MS are spent, numbers must do. */
struct process_info check_process_info(struct check_context *context, const struct task *task);

/* Reports as `unknown` why a worker is not done. */
void check_report_unknown(struct check_context *context, enum check_id check,
                          const struct worker *worker);

#endif
