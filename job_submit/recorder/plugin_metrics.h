/* The plugin's figures since the controller started, and their page for Prometheus. */
#ifndef JOB_SUBMIT_RECORDER_PLUGIN_METRICS_H
#define JOB_SUBMIT_RECORDER_PLUGIN_METRICS_H

#include "common/metrics.h"
#include "common/notify/outbox.h"
#include "job_submit/recorder/fault_kind.h"
#include "job_submit/recorder/run_metrics.h"
#include "joblog/decision.h"

/* What is counted in the hook itself. */
struct hook_counts {
    struct metrics_histogram seconds;
    int64_t faults[FAULT_COUNT];
    int64_t dropped;
    int64_t stale_files;
};

struct hook_counts hook_counts_blank(void);

/* Starts as {0}. */
struct plugin_metrics {
    int64_t decisions[RECORDED_EVENTS][2]; /* refused, accepted */
    struct rule_metrics *rules;
    struct run_metrics runs;
    struct arena arena;

    /* Counted elsewhere, and copied here. */
    struct hook_counts hook;
    struct outbox_status notices;
    int64_t lines_dropped;
    size_t backlog;
};

void plugin_metrics_count(struct plugin_metrics *metrics, const struct decision *decision);
void plugin_metrics_write(const struct plugin_metrics *metrics, struct text *page);
void plugin_metrics_free(struct plugin_metrics *metrics);

#endif
