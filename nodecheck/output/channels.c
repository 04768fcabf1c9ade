#include "nodecheck/output/channels.h"

#include <syslog.h>

#include "common/metrics.h"
#include "common/notify/outbox.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"

/* The webhook gives up this long before its worker is killed, so that the back-off gets saved. */
#define SAVING_MS 300

static int write_syslog(const void *input, void *result, struct problem *problem)
{
    static const int priorities[VERDICT_COUNT] = {LOG_NOTICE, LOG_WARNING, LOG_WARNING, LOG_ERR};
    const struct syslog_entry *entry = input;

    (void)result;
    (void)problem;
    openlog("nodecheck", 0, LOG_DAEMON);
    for (const char *line = entry->lines; *line; string_skip(&line, "\n")) {
        size_t length = strcspn(line, "\n");

        syslog(priorities[entry->verdict], "%.*s", (int)length, line);
        line += length;
    }
    return 0;
}

const struct worker *channel_syslog(struct worker_set *workers, const struct syslog_entry *entry)
{
    return workers_add(workers, IN_SHARED_PROCESS, "syslog", write_syslog, entry, 0);
}

static int enqueue(struct outbox *outbox, const struct webhook_job *job)
{
    const struct node_report *report = job->report;
    const struct notice_field fields[] = {
        {"node", .string = report->node},
        {"verdict", .string = verdict_name(findings_verdict(&report->findings, NULL))},
        {"reason", .string = report->reason.text},
    };
    struct text message = {0};

    text_printf(&message, "nodecheck on %s:\n%.*s", report->node, (int)strlen(job->lines) - 1,
                job->lines);

    const struct notice notice = {
        .event = report->action == ACTION_NONE ? "health" : action_name(report->action),
        .message = text_string(&message),
        .time = time(NULL),
        .fields = fields,
        .field_count = COUNT_OF(fields),
    };
    int status = outbox_add(outbox, &notice, NULL);

    text_free(&message);
    return status;
}

static int send_notices(const void *input, void *result, struct problem *problem)
{
    const struct webhook_job *job = input;
    struct webhook_result *sent = result;
    struct outbox *outbox = outbox_create(job->folder);

    if (!outbox)
        return problem_set(problem, "out of memory for the notifications");

    const int64_t failed_before = outbox_status(outbox).failed;

    sent->is_safe = !*job->lines || enqueue(outbox, job) == 0;
    problem_set(problem, "the last post failed");
    outbox_flush(outbox, job->settings, time(NULL), job->timeout_ms - SAVING_MS, NULL, problem);

    const struct outbox_status status = outbox_status(outbox);

    outbox_destroy(outbox);
    sent->post_failed = status.failed > failed_before;
    if (status.waiting > 0)
        return problem_set(problem, "%s; notifications that wait for a later run: %zu",
                           problem->text, status.waiting);
    sent->is_safe = true;
    return sent->post_failed ? -1 : 0;
}

const struct worker *channel_webhook(struct worker_set *workers, const struct webhook_job *job)
{
    return workers_add(workers, IN_OWN_PROCESS, "the webhook", send_notices, job,
                       sizeof(struct webhook_result));
}

static void add_verdicts(struct text *page, const struct node_findings *findings, const char *check)
{
    const enum verdict worst = findings_verdict(findings, check);

    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        const struct metrics_label labels[] = {{"check", check},
                                               {"verdict", verdict_name(verdict)}};

        metrics_add_sample(page, "nodecheck_verdict", labels, COUNT_OF(labels), verdict == worst);
    }
}

static void add_gauge(struct text *page, const char *name, const char *help, double value)
{
    metrics_add_family(page, name, METRICS_GAUGE, help);
    metrics_add_sample(page, name, NULL, 0, value);
}

static int write_metrics(const void *input, void *result, struct problem *problem)
{
    const struct gauges *gauges = input;
    const struct node_findings *findings = &gauges->report->findings;
    struct text page = {0};

    (void)result;
    metrics_add_family(&page, "nodecheck_verdict", METRICS_GAUGE, "1 for each check's verdict.");
    for (enum check_id check = 0; check < CHECK_COUNT; check++)
        if (gauges->config->modes[check] != MODE_OFF)
            add_verdicts(&page, findings, check_name(check));
    add_verdicts(&page, findings, ABOUT_SLURM);
    if (gauges->drained >= 0)
        add_gauge(&page, "nodecheck_drained", "1 while the node's drain is nodecheck's to lift.",
                  gauges->drained);
    add_gauge(&page, "nodecheck_silent_workers", "Probes that timed out or are still stuck.",
              (double)gauges->silent_workers);
    add_gauge(&page, "nodecheck_run_duration_seconds", "How long the checks and the action took.",
              (double)gauges->duration_ms / SECOND_MS);
    add_gauge(&page, "nodecheck_last_run_timestamp_seconds", "When nodecheck last ran.",
              (double)time(NULL));

    int status = metrics_write(gauges->config->metrics_file, &page, problem);

    text_free(&page);
    return status;
}

const struct worker *channel_metrics(struct worker_set *workers, enum worker_place place,
                                     const struct gauges *gauges)
{
    return workers_add(workers, place, "the metrics file", write_metrics, gauges, 0);
}
