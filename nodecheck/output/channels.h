/* Syslog, the webhook and the metrics file. Each can block, so each gets a worker, whose input must
 * last until the wait. */
#ifndef NODECHECK_OUTPUT_CHANNELS_H
#define NODECHECK_OUTPUT_CHANNELS_H

#include "nodecheck/base/worker.h"
#include "nodecheck/output/node_report.h"
#include "nodecheck/settings/node_config.h"

struct syslog_entry {
    const char *lines;
    enum verdict verdict;
};

/* One entry for each line, at a priority that suits the verdict. */
const struct worker *channel_syslog(struct worker_set *workers, const struct syslog_entry *entry);

struct webhook_job {
    const struct node_report *report;
    const char *lines; /* "" only sends what earlier runs left */
    const char *folder;
    const struct notify_settings *settings;
    int64_t timeout_ms;
};

/* The worker's result, valid even if it is not done. */
struct webhook_result {
    bool is_safe;     /* the lines were sent, or stored for a later run */
    bool post_failed; /* in this run, as opposed to one whose back-off still lasts */
};

const struct worker *channel_webhook(struct worker_set *workers, const struct webhook_job *job);

struct gauges {
    const struct node_report *report;
    const struct node_config *config;
    int drained; /* by nodecheck: 0, 1, or -1 if the controller did not say */
    size_t silent_workers;
    int64_t duration_ms;
};

const struct worker *channel_metrics(struct worker_set *workers, enum worker_place place,
                                     const struct gauges *gauges);

#endif
