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

/* What the worker of a site's section is given, and that worker. */
struct site_input {
    const struct check_context *context;
    const struct site_check *site;
    const struct worker *worker;
};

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
    const struct worker *nvml_worker;         /* NULL if NVML is not asked */
    struct site_input sites[SITE_CHECKS_MAX]; /* in the order of config->sites */
    int64_t lookups_left_ms;
};

/* Starts the task scan, unless another check has. Returns NULL, to serve as a check's `start`. */
const void *check_start_task_scan(struct check_context *context);

/* NULL if there is none, which is then reported as `unknown` of that check. */
const struct task_scan *check_task_scan(struct check_context *context, enum check_id check);

/* Whether `nodes`, which is NULL for all, has this node. Warns of a list that makes no sense. */
bool check_is_for_node(const struct check_context *context, enum check_id check, const char *nodes);

/* Adds a worker for each section of that kind. Returns NULL, to end a check's `start`. */
const void *check_start_sites(struct check_context *context, enum check_id kind,
                              enum worker_place place, worker_function *function,
                              size_t result_size);

/* The result of that worker. NULL if it is not done, which is then reported as `unknown`. */
const void *check_site_result(struct check_context *context, const struct site_check *site);

/* Adds a finding with the cause "KIND NAME FAULT", as far as the section's mode allows. */
void check_report_site(struct check_context *context, const struct site_check *site,
                       enum verdict verdict, const char *fault, const char *format, ...)
    PRINTF_LIKE(5);

/* Whether we have the node drained for this cause. */
bool check_drained_for(const struct check_context *context, const char *cause);

/* Looks up the user's name and the job. Once LOOKUPS_MS are spent, numbers must do. */
struct process_info check_process_info(struct check_context *context, const struct task *task);

/* Reports as `unknown` why a worker is not done. */
void check_report_unknown(struct check_context *context, enum check_id check,
                          const struct worker *worker);

#endif
