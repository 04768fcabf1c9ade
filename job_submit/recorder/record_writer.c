#include "job_submit/recorder/record_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/ascii.h"
#include "job_submit/recorder/fault_latch.h"
#include "job_submit/recorder/run_tracker.h"
#include "job_submit/recorder/state_dir.h"
#include "joblog/log_line.h"

#define HANDOVER_MS 5000
#define NAMES_MS 5000
#define SAVE_MS 1000
#define JOBS_PER_SAVE_MS 10 /* a ledger of 100,000 jobs is saved every 11 s */

struct writer {
    struct notifier *notifier;
    struct destination destination;
    struct state_dir dir;
    bool has_started, is_waiting;
    struct deadline handover, tracker_due, metrics_due;
    bool is_awaiting_names;
    struct deadline name_wait_ends, name_wait_resumes;

    struct log_output output;
    struct run_tracker tracker;
    struct plugin_metrics metrics;
    struct alert_limit alerts;
    struct text snapshot; /* the latest */
    bool is_snapshot_logged;
    struct text line, page; /* the page as last written */
    struct fault_latch logging, saving, exporting;
};

struct writer *writer_create(struct name_cache *name_cache, struct notifier *notifier,
                             void (*complain)(const char *line))
{
    struct writer *writer = calloc(1, sizeof(*writer));

    if (!writer)
        return NULL;
    writer->notifier = writer->alerts.notifier = notifier;
    writer->dir.lock = -1;
    run_tracker_init(&writer->tracker, name_cache, &writer->output, notifier,
                     &writer->metrics.runs);
    writer->logging = (struct fault_latch){
        complain, "lines wait in memory, and are dropped and counted once that is full",
        "the decision log is being written again", false};
    writer->saving =
        (struct fault_latch){complain, "a restart may log a run or announce an exception twice",
                             "the ledger is being saved again", false};
    writer->exporting = (struct fault_latch){complain, "the metrics are out of date",
                                             "the metrics are being written again", false};
    return writer;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    state_dir_release(&writer->dir);
    run_tracker_free(&writer->tracker);
    log_output_free(&writer->output);
    plugin_metrics_free(&writer->metrics);
    text_free(&writer->snapshot);
    text_free(&writer->line);
    text_free(&writer->page);
    free(writer);
}

void writer_leave_folder(struct writer *writer)
{
    run_tracker_free(&writer->tracker);
    run_tracker_init(&writer->tracker, writer->tracker.name_cache, &writer->output,
                     writer->notifier, &writer->metrics.runs);
    state_dir_release(&writer->dir);
    text_reset(&writer->page);
    writer->has_started = writer->is_waiting = false;
}

/* The hook has put the number where it had no name yet. */
static bool lacks_names(const struct request *job)
{
    return job->user && ascii_is_digit(*job->user);
}

static bool has_all_names(const struct writer *writer, const struct batch *batch)
{
    struct name_cache *name_cache = writer->tracker.name_cache;
    struct arena arena = {0};
    bool has_all = true;

    for (const struct batch_entry *entry = batch->first; entry; entry = entry->next) {
        struct request job = *entry->decision.job;

        has_all &= !lacks_names(&job) || name_cache_fill_now(name_cache, &job, &arena);
    }
    for (const struct change_set *set = batch->first_set; set; set = set->later) {
        for (const struct job_change *item = set->first; item; item = item->next) {
            struct request job = {.uid = item->sample.uid, .gid = item->sample.gid};

            has_all &= item->kind != CHANGE_OF_JOB || name_cache_fill_now(name_cache, &job, &arena);
        }
    }
    arena_free(&arena);
    return has_all;
}

/* After one wait in vain there is none for a while, or a dead service would fill the queue. */
static bool waits_for_names(struct writer *writer, const struct batch *batch)
{
    if (has_all_names(writer, batch)) {
        writer->is_awaiting_names = false;
        return false;
    }
    if (deadline_left_ms(writer->name_wait_resumes) > 0)
        return false;
    if (!writer->is_awaiting_names)
        writer->name_wait_ends = deadline_in(NAMES_MS);
    writer->is_awaiting_names = deadline_left_ms(writer->name_wait_ends) > 0;
    if (!writer->is_awaiting_names)
        writer->name_wait_resumes = deadline_in(MINUTE * 1000);
    return writer->is_awaiting_names;
}

bool writer_is_ready(struct writer *writer, const struct batch *batch, bool can_wait)
{
    if (batch->has_destination) {
        /* The ledger stays in memory, and moves along to a new folder. */
        if (strcmp(batch->destination.state_dir, writer->dir.path) != 0) {
            state_dir_set(&writer->dir, batch->destination.state_dir);
            writer->tracker.has_changed |= writer->has_started;
        }
        writer->destination = batch->destination;
        text_reset(&writer->page);
        if (writer->has_started) {
            state_dir_claim(&writer->dir);
            notifier_configure(writer->notifier, writer->dir.path, &batch->destination.notify);
        }
    }
    if (can_wait && waits_for_names(writer, batch))
        return false;
    if (writer->has_started || !batch_has_work(batch))
        return true;
    if (!*writer->dir.path)
        return false;
    if (!writer->is_waiting)
        writer->handover = deadline_in(HANDOVER_MS);
    writer->is_waiting = true;
    if (!state_dir_claim(&writer->dir) && can_wait && deadline_left_ms(writer->handover) > 0)
        return false;

    struct problem problem;
    const int result =
        run_tracker_load(&writer->tracker, writer->dir.tracker, writer->dir.log, &problem);

    fault_latch_note(&writer->saving, result, &problem);
    notifier_configure(writer->notifier, writer->dir.path, &writer->destination.notify);
    writer->has_started = true;
    return true;
}

/* A line that had to be dropped is tried again, since the decisions after it would mislead. */
static bool log_snapshot(struct writer *writer, const char *snapshot, time_t time)
{
    if (snapshot && strcmp(snapshot, text_string(&writer->snapshot)) != 0) {
        text_reset(&writer->snapshot);
        text_add(&writer->snapshot, snapshot);
        writer->is_snapshot_logged = false;
    }
    if (writer->is_snapshot_logged || writer->snapshot.length == 0)
        return true;
    log_line_begin(&writer->line, LINE_START("cluster"), time);
    json_add_key(&writer->line, "cluster");
    text_add(&writer->line, writer->snapshot.data);
    log_line_end(&writer->line);
    writer->is_snapshot_logged = log_output_add(&writer->output, &writer->line, BACKLOG_FOR_ALL);
    return writer->is_snapshot_logged;
}

static void take_entry(struct writer *writer, const struct batch_entry *entry)
{
    plugin_metrics_count(&writer->metrics, &entry->decision);
    alerts_of_decision(&writer->alerts, &entry->decision);
    if (!log_snapshot(writer, entry->snapshot, entry->decision.time) ||
        entry->decision.event >= RECORDED_EVENTS)
        return;

    struct decision decision = entry->decision;
    struct request job = *decision.job;
    struct arena arena = {0};

    if (lacks_names(&job) && name_cache_fill_now(writer->tracker.name_cache, &job, &arena) &&
        !arena.failed)
        decision.job = &job;
    decision_write(&decision, &writer->line);
    arena_free(&arena);
    log_output_add(&writer->output, &writer->line, BACKLOG_FOR_DECISIONS);
}

void writer_flush(struct writer *writer)
{
    struct problem problem;

    if (writer->output.backlog.length == 0)
        return;
    int result = state_dir_make(&writer->dir, &problem);
    if (result == 0)
        result = log_output_flush(&writer->output, writer->dir.log, &problem);
    fault_latch_note(&writer->logging, result, &problem);
}

/* Only a log that cannot be written should make lines drop, not a burst. */
static void flush_if_long(struct writer *writer)
{
    if (writer->output.backlog.length > MIB && !writer->logging.is_open)
        writer_flush(writer);
}

static void announce(struct writer *writer, const struct job_notice *notice)
{
    const struct notice_field fields[] = {
        {"job_id", .integer = notice->job_id},
        {"user", .string = notice->user},
        {"rule", .string = notice->rule},
    };
    struct text message = {0};

    text_printf(&message, "Job %" PRId64 " of %s: [%s] %s", notice->job_id,
                text_excerpt(notice->user).text, notice->rule, notice->text);
    if (!message.failed)
        notifier_tell(writer->notifier,
                      &(struct notice){notice->is_cancelled ? "job_cancelled" : "job_warned",
                                       message.data, notice->time, fields, COUNT_OF(fields)});
    text_free(&message);
}

void writer_take(struct writer *writer, const struct batch *batch)
{
    for (const struct batch_entry *entry = batch->first; entry; entry = entry->next) {
        take_entry(writer, entry);
        flush_if_long(writer);
    }
    for (const struct job_notice *notice = batch->first_notice; notice; notice = notice->next)
        announce(writer, notice);
    if (batch->snapshot)
        log_snapshot(writer, batch->snapshot, time(NULL));
    for (const struct change_set *set = batch->first_set; set; set = set->later) {
        run_metrics_hide_people(&writer->metrics.runs, set->is_private);
        for (const struct job_change *item = set->first; item; item = item->next) {
            run_tracker_note(&writer->tracker, item, set->time);
            flush_if_long(writer);
        }
        run_tracker_end_scan(&writer->tracker, set);
    }
    for (size_t i = 0; i < batch->fault_count; i++)
        alerts_of_fault(&writer->alerts, batch->faults[i].kind, batch->faults[i].sentence.text);
}

/* It must not claim a line or an announcement that a crash could still lose. */
static void save_tracker(struct writer *writer)
{
    struct problem problem;

    if (writer->output.backlog.length > 0 || !notifier_has_stored_all(writer->notifier))
        return;
    log_output_sync(writer->dir.log);
    fault_latch_note(&writer->saving,
                     run_tracker_save(&writer->tracker, writer->dir.tracker, &problem), &problem);
    writer->tracker_due = deadline_in(SAVE_MS + writer->tracker.jobs.count / JOBS_PER_SAVE_MS);
}

static void save_metrics(struct writer *writer, const struct hook_counts *counts)
{
    struct text page = {0};
    struct problem problem;

    writer->metrics.hook = *counts;
    writer->metrics.notices = notifier_status(writer->notifier);
    writer->metrics.lines_dropped = writer->output.dropped;
    writer->metrics.backlog = writer->output.backlog.length;
    plugin_metrics_write(&writer->metrics, &page);
    if (writer->exporting.is_open || strcmp(text_string(&page), text_string(&writer->page)) != 0)
        fault_latch_note(&writer->exporting,
                         metrics_write(writer->destination.metrics_file, &page, &problem),
                         &problem);
    text_free(&writer->page);
    writer->page = page;
    writer->metrics_due = deadline_in(SAVE_MS);
}

void writer_save(struct writer *writer, const struct hook_counts *counts, bool is_last)
{
    const bool is_urgent = is_last || (writer->tracker.has_announced && !writer->saving.is_open);

    if (!writer->has_started)
        return;
    if (writer->tracker.has_changed && (is_urgent || deadline_left_ms(writer->tracker_due) == 0))
        save_tracker(writer);
    if (is_last || deadline_left_ms(writer->metrics_due) == 0)
        save_metrics(writer, counts);
}
