/* Telling the admins what has changed. */
#include "common/notify/outbox.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/output/changes.h"
#include "nodecheck/output/channels.h"
#include "nodecheck/run/run_steps.h"
#include "nodecheck/state/drain_history.h"

#define HISTORY_MS 1000
#define PUBLISH_MS 4000

/* An outbox that has no folder keeps its notices in memory, and still sends them. */
#define NO_FOLDER "/dev/null"

static void warn_unless_done(struct run *run, const struct worker *worker, const char *cause)
{
    if (worker && worker->state != WORKER_DONE)
        run_warn(run, cause, worker->problem.text);
}

static bool is_in_silent_store(const struct run *run, const char *path)
{
    return !run->store_answers && string_starts_with(path, run->store.folder);
}

static void write_syslog(struct run *run, const char *lines, enum verdict verdict)
{
    const struct syslog_entry entry = {lines, verdict};
    const struct worker *log = *lines ? channel_syslog(&run->workers, &entry) : NULL;

    run_wait(run, PUBLISH_MS, PUBLISHED_BY_MS);
    warn_unless_done(run, log, "no syslog");
}

/* Looks into the outbox only where that cannot block. */
static bool may_have_notices(const struct run *run)
{
    char path[PATH_MAX];

    FIXED_PRINTF(path, "%s/outbox", run->store.folder);
    if (run_place_for(run, path) != IN_CALLER)
        return true;

    struct outbox *outbox = outbox_create(run->store.folder);
    const bool is_empty = outbox && outbox_status(outbox).waiting == 0;

    outbox_destroy(outbox);
    return !is_empty;
}

static const struct worker *start_metrics(struct run *run, struct gauges *gauges)
{
    const enum drain_owner owner = run->context.owner;

    *gauges = (struct gauges){
        .report = run->report,
        .config = run->config,
        .drained = owner == OWNER_UNKNOWN ? -1 : owner == OWNER_US,
        .duration_ms = boot_clock_now() - run->started_ms,
    };

    if (is_in_silent_store(run, run->config->metrics_file))
        return NULL;
    for (size_t i = 0; i < run->workers.count; i++)
        gauges->silent_workers += run->workers.items[i].state == WORKER_SILENT;
    return channel_metrics(&run->workers, run_place_for(run, run->config->metrics_file), gauges);
}

/* Returns whether the webhook's lines are sent, or will be. */
static bool publish(struct run *run, const struct text *for_syslog, const struct text *for_webhook)
{
    const struct webhook_job job = {
        .report = run->report,
        .lines = text_string(for_webhook),
        .folder = run->store_answers ? run->store.folder : NO_FOLDER,
        .settings = &run->config->notify,
        .timeout_ms = run_time_left(run, PUBLISH_MS, PUBLISHED_BY_MS),
    };
    const struct syslog_entry entry = {text_string(for_syslog),
                                       findings_verdict(&run->report->findings, NULL)};
    const bool uses_webhook = notify_is_on(job.settings) && (*job.lines || may_have_notices(run));
    struct gauges gauges;
    const struct worker *log = *entry.lines ? channel_syslog(&run->workers, &entry) : NULL;
    const struct worker *metrics = start_metrics(run, &gauges);
    const struct worker *webhook = uses_webhook ? channel_webhook(&run->workers, &job) : NULL;

    workers_wait(&run->workers, job.timeout_ms);
    warn_unless_done(run, log, "no syslog");
    warn_unless_done(run, metrics, "no metrics");
    warn_unless_done(run, webhook, "no webhook");

    const struct webhook_result *sent = webhook ? webhook->result : NULL;

    /* Under slurmd nobody reads the report, so only syslog can say that the webhook fails. */
    if (sent && sent->post_failed)
        write_syslog(run, webhook->problem.text, VERDICT_WARN);
    return !webhook || for_webhook->length == 0 || (sent && sent->is_safe);
}

static int write_history(const void *input, void *result, struct problem *problem)
{
    const struct run *run = input;

    (void)result;
    return drain_history_add(run->config->history_file, &run->state.events, problem);
}

/* Events that cannot be written wait in the state. */
static const struct worker *save_events(struct run *run)
{
    if (run->state.events.count == 0 || is_in_silent_store(run, run->config->history_file))
        return NULL;

    const struct worker *worker =
        workers_add(&run->workers, run_place_for(run, run->config->history_file),
                    "the history file", write_history, run, 0);

    run_wait(run, HISTORY_MS, APPLIED_BY_MS);
    if (worker->state == WORKER_DONE)
        run->state.events.count = 0;
    return worker;
}

void run_publish(struct run *run)
{
    const struct node_findings *findings = &run->report->findings;
    const struct reported_list before = run->state.reported;
    const struct worker *history = save_events(run);
    const struct text silence = {0};
    struct text changes = {0};

    run->state.reported.count = 0;
    changes_note_reported(findings, &before, &run->state.reported);

    const bool is_remembered = run_save_state(run);
    const bool has_acted = run->report->action != ACTION_NONE;

    changes_add_action(run->report, &changes);
    changes_add_findings(findings, &before, &changes);
    /* With no memory all is new in every run, so the chat hears only with an action. */
    if (!publish(run, &changes, is_remembered || has_acted ? &changes : &silence) &&
        is_remembered) {
        run->state.reported = before;
        run_save_state(run);
    }
    warn_unless_done(run, history, "no history");
    text_free(&changes);
}

void run_publish_unkillable(struct run *run)
{
    static const struct reported_list nothing;
    struct text changes = {0};

    run_save_state(run);
    changes_add_findings(&run->report->findings, &nothing, &changes);
    write_syslog(run, text_string(&changes), findings_verdict(&run->report->findings, NULL));
    text_free(&changes);
}
