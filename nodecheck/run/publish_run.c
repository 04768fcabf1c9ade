/* Telling the admins what has changed. */
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/output/changes.h"
#include "nodecheck/output/channels.h"
#include "nodecheck/run/health_run.h"

#define TELL_MS 4000

/* An outbox that has no folder keeps its notices in memory, and still sends them. */
#define NO_FOLDER "/dev/null"

static void warn_unless_done(struct run *run, const struct worker *worker, const char *cause)
{
    if (worker && worker->state != WORKER_DONE)
        run_warn(run, cause, worker->problem.text);
}

static const struct worker *start_syslog(struct run *run, const struct text *lines)
{
    if (lines->length == 0)
        return NULL;
    return channel_syslog(&run->crew, text_string(lines),
                          findings_verdict(&run->report->findings, NULL));
}

static const struct worker *start_webhook(struct run *run, const struct text *lines,
                                          int64_t timeout_ms)
{
    const struct dispatch dispatch = {
        .report = run->report,
        .lines = text_string(lines),
        .folder = run->store_answers ? run->store.folder : NO_FOLDER,
        .settings = &run->config->notify,
        .timeout_ms = timeout_ms,
    };

    return notify_is_on(dispatch.settings) ? channel_webhook(&run->crew, &dispatch) : NULL;
}

static const struct worker *start_metrics(struct run *run)
{
    const enum standing standing = run->inspection.standing;
    struct gauges gauges = {
        .report = run->report,
        .config = run->config,
        .drained = standing == STANDING_UNKNOWN ? -1 : standing == STANDING_OURS,
        .duration_ms = clock_now() - run->started_ms,
    };

    if (!run->store_answers && field_starts_with(run->config->metrics_file, run->store.folder))
        return NULL;
    for (size_t i = 0; i < run->crew.count; i++)
        gauges.silent_workers += run->crew.workers[i].state == WORKER_SILENT;
    return channel_metrics(&run->crew, &gauges);
}

/* Under slurmd nobody reads the report, so only syslog can say that the webhook fails. */
static void log_failed_post(struct run *run, const struct worker *webhook)
{
    channel_syslog(&run->crew, webhook->problem.text, VERDICT_WARN);
    run_wait(run, TELL_MS, TOLD_BY_MS);
}

/* Returns whether the webhook's lines are sent, or will be. */
static bool publish(struct run *run, const struct text *for_syslog, const struct text *for_webhook)
{
    const int64_t timeout_ms = run_time_left(run, TELL_MS, TOLD_BY_MS);
    const struct worker *log = start_syslog(run, for_syslog);
    const struct worker *metrics = start_metrics(run);
    const struct worker *webhook = start_webhook(run, for_webhook, timeout_ms);

    crew_wait(&run->crew, timeout_ms);
    warn_unless_done(run, log, "no syslog");
    warn_unless_done(run, metrics, "no metrics");
    warn_unless_done(run, webhook, "no webhook");

    const struct dispatch_receipt *receipt = webhook ? webhook->result : NULL;

    if (receipt && receipt->post_failed)
        log_failed_post(run, webhook);
    return !webhook || for_webhook->length == 0 || (receipt && receipt->is_safe);
}

void run_tell(struct run *run)
{
    const struct findings *findings = &run->report->findings;
    const struct told_list before = run->state.told;
    const struct text silence = {0};
    struct text news = {0};

    run->state.told.count = 0;
    news_remember(findings, &before, &run->state.told);

    const bool is_remembered = run_remember(run);
    const bool has_acted = run->report->action != ACTION_NONE;

    news_add_action(run->report, &news);
    news_add_changes(findings, &before, &news);
    /* With no memory all is news in every run, so the chat hears only with an action. */
    if (!publish(run, &news, is_remembered || has_acted ? &news : &silence) && is_remembered) {
        run->state.told = before;
        run_remember(run);
    }
    text_free(&news);
}

void run_testify(struct run *run)
{
    static const struct told_list nothing;
    struct text news = {0};

    run_remember(run);
    news_add_changes(&run->report->findings, &nothing, &news);

    const struct worker *log = start_syslog(run, &news);

    run_wait(run, TELL_MS, TOLD_BY_MS);
    warn_unless_done(run, log, "no syslog");
    text_free(&news);
}
