/* The plugin's figures since the controller started, and their page for Prometheus. */
#ifndef JOB_SUBMIT_RECORDER_PLUGIN_METRICS_H
#define JOB_SUBMIT_RECORDER_PLUGIN_METRICS_H

#include "common/metrics.h"
#include "common/notify/outbox.h"
#include "job_submit/recorder/fault_kind.h"
#include "joblog/decision.h"

/* What is counted in the hook itself. */
struct hook_counts {
    struct metrics_histogram seconds;
    int64_t troubles[TROUBLE_COUNT];
    int64_t dropped;
    int64_t stale_files;
};

struct hook_counts hook_counts_blank(void);

/* Starts as {0}. */
struct tally {
    int64_t decisions[RECORDED_EVENTS][2]; /* refused, accepted */
    struct rule_tally *rules;
    struct arena arena;

    /* Counted elsewhere, and copied here. */
    struct hook_counts hook;
    struct outbox_status notices;
    int64_t lines_dropped;
    size_t backlog;
};

void tally_count(struct tally *tally, const struct decision *decision);
void tally_write(const struct tally *tally, struct text *page);
void tally_free(struct tally *tally);

#endif
