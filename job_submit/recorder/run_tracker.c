#include "job_submit/recorder/run_tracker.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "joblog/exception.h"
#include "joblog/run_line.h"

/* A count of requeues that leaps further than this is not believed. */
#define UNSEEN_RUNS_MOST 16

void run_tracker_init(struct run_tracker *tracker, struct name_cache *name_cache,
                      struct log_output *output, struct notifier *notifier)
{
    *tracker = (struct run_tracker){.jobs.item_size = sizeof(struct run_tracker_job),
                                    .families.item_size = sizeof(struct run_tracker_family),
                                    .name_cache = name_cache,
                                    .output = output,
                                    .notifier = notifier};
}

void run_tracker_free(struct run_tracker *tracker)
{
    for (struct run_tracker_job *job = NULL; (job = id_table_next(&tracker->jobs, job));)
        free(job->details);
    id_table_free(&tracker->jobs);
    id_table_free(&tracker->families);
}

/* False for want of memory. */
static bool announce(const struct exception *exception, struct notifier *notifier)
{
    const struct notice_field fields[] = {
        {"job_id", .integer = exception->job_id},
        {"user", .string = exception->user},
        {"rules", .string = exception->rules},
        {"reason", .string = exception->reason},
    };
    struct slice rest = slice_of(exception->rules);
    struct text text = {0};

    text_printf(&text, "%s uses an exception to", text_excerpt(exception->user).text);
    for (struct slice rule; slice_next(&rest, ",", &rule);)
        text_printf(&text, " [%.*s]", (int)rule.length, rule.start);
    text_printf(&text, " for job %" PRId64, exception->job_id);
    text_add(&text, *exception->reason ? ": " : ". Its comment no longer gives the reason.");
    text_add_printable(&text, exception->reason, strlen(exception->reason), EXCEPTION_REASON_SHOWN);

    const bool is_described = !text.failed;
    if (is_described)
        notifier_tell(notifier, &(struct notice){"exception", text.data, exception->time, fields,
                                                 COUNT_OF(fields)});
    text_free(&text);
    return is_described;
}

static const char *owner_of(const struct run_tracker *tracker, const struct job_sample *sample,
                            struct arena *arena)
{
    struct request request = {.uid = sample->uid, .gid = sample->gid};

    name_cache_fill(tracker->name_cache, &request, arena);
    return request.user;
}

/* What a job had when it was first seen running stands: Slurm forgets it when a node fails. */
static void learn_details(const struct run_tracker *tracker, struct run_tracker_job *job,
                          const struct job_sample *sample)
{
    struct arena arena = {0};

    if (!job->details)
        job->details = run_line_details(sample, owner_of(tracker, sample, &arena));
    arena_free(&arena);
}

static void log_run(struct run_tracker *tracker, struct run_tracker_job *job, struct run run)
{
    struct text line = {0};

    run.job_id = job->id;
    run.number = job->run;
    run.details = job->details;
    run.end = run.end > run.start ? run.end : run.start;
    run_line_write(&run, &line);
    log_output_add(tracker->output, &line, BACKLOG_FOR_ALL);
    text_free(&line);

    job->settled = job->run + 1;
    job->last_start = run.is_estimated ? 0 : run.start;
    free(job->details);
    job->details = NULL;
}

/*
 * Slurm keeps the times of a requeued run only while it cleans up after it. It then makes that
 * moment the job's submit time. A run that no scan saw was over within about a second.
 */
static struct run requeued_run(const struct run_tracker_job *job, const struct job_sample *sample,
                               time_t now)
{
    const bool is_latest = job->run == sample->restarts - 1;
    struct run run = {.start = sample->started, .end = sample->ended, .state = "REQUEUED"};

    if (is_latest && sample->state == JOB_SAMPLE_PENDING && run.start > 0 && run.start <= run.end &&
        run.end <= now)
        return run;
    const bool is_resubmitted = sample->submitted > job->started && sample->submitted < now;
    run.end = is_resubmitted ? sample->submitted : now;
    run.start = job->details ? job->started : run.end;
    run.is_estimated = !job->details;
    return run;
}

static void note_requeues(struct run_tracker *tracker, struct run_tracker_job *job,
                          const struct job_sample *sample, time_t now)
{
    struct job_sample unseen = *sample;

    if (job->details)
        log_run(tracker, job, requeued_run(job, sample, now));
    if (sample->restarts - job->run > UNSEEN_RUNS_MOST)
        job->run = sample->restarts - 1;
    for (; job->run < sample->restarts; job->run++) {
        const bool is_latest = job->run == sample->restarts - 1;
        const bool has_started_again = sample->state != JOB_SAMPLE_PENDING && sample->started;

        if (job->run < job->settled)
            continue;
        const struct run run = requeued_run(job, sample, now);
        unseen.gres_count = is_latest && !has_started_again ? sample->gres_count : 0;
        learn_details(tracker, job, &unseen);
        log_run(tracker, job, run);
    }
    job->run = sample->restarts;
}

/*
 * The start tells runs apart when ids are used again, or a crashed controller forgot a run. A job
 * that is cancelled while Slurm requeues it still shows the run before.
 */
static bool is_logged(const struct run_tracker_job *job, const struct job_sample *sample)
{
    const bool may_show_last = sample->state == JOB_SAMPLE_ENDED && !job->details;

    return job->last_start == sample->started && job->settled + may_show_last > job->run;
}

static void note_run(struct run_tracker *tracker, struct run_tracker_job *job,
                     const struct job_sample *sample)
{
    if (sample->state == JOB_SAMPLE_PENDING || (sample->started && is_logged(job, sample)))
        return;
    if (!sample->started) {
        job->settled = job->run + 1;
        return;
    }
    job->started = sample->started;
    learn_details(tracker, job, sample);
    if (sample->state == JOB_SAMPLE_ENDED)
        log_run(
            tracker, job,
            (struct run){.start = job->started, .end = sample->ended, .state = sample->end_state});
}

static void note_exception(struct run_tracker *tracker, struct run_tracker_job *job,
                           const struct job_sample *sample, time_t now)
{
    const bool has_line = id_table_find(&tracker->families, sample->family) != NULL;
    struct run_tracker_family *family = id_table_add(&tracker->families, sample->family);

    if (!family) {
        tracker->output->dropped++;
        return;
    }
    if (!job->family) {
        job->family = family->id;
        family->members++;
    }
    if (family->is_announced)
        return;

    struct arena arena = {0};
    struct text line = {0};
    const struct exception exception =
        exception_of(sample, owner_of(tracker, sample, &arena), now, &arena);

    line.failed = arena.failed;
    if (!has_line) {
        exception_write(&exception, &line);
        log_output_add(tracker->output, &line, BACKLOG_FOR_ALL);
    }
    family->is_announced = !arena.failed && announce(&exception, tracker->notifier);
    tracker->has_announced = true;
    text_free(&line);
    arena_free(&arena);
}

static void note_sample(struct run_tracker *tracker, const struct job_sample *sample, time_t now)
{
    struct run_tracker_job *job = id_table_add(&tracker->jobs, sample->id);

    if (!job) {
        tracker->output->dropped++;
        return;
    }
    /* Runs from before installation are none of our business. */
    if (!tracker->scanned && !job->details)
        job->run = sample->restarts;
    job->has_been_seen = true;
    /* Slurm keeps a record of some jobs that it refuses, as having ended without a start. */
    if (sample->waived.length > 0 &&
        (sample->state != JOB_SAMPLE_ENDED || sample->started || sample->restarts > 0))
        note_exception(tracker, job, sample, now);
    if (sample->restarts != job->run)
        note_requeues(tracker, job, sample, now);
    note_run(tracker, job, sample);
}

/* A job that ran when last seen has ended and been purged since. */
static void close_job(struct run_tracker *tracker, struct run_tracker_job *job)
{
    struct run_tracker_family *family = id_table_find(&tracker->families, job->family);

    if (job->details)
        log_run(tracker, job,
                (struct run){.start = job->started,
                             .end = tracker->scanned,
                             .is_estimated = true,
                             .state = "UNKNOWN"});
    if (family && --family->members == 0)
        id_table_remove(&tracker->families, family);
}

static bool keep_if_seen(void *item, void *tracker)
{
    struct run_tracker_job *job = item;

    if (!job->has_been_seen)
        close_job(tracker, job);
    return job->has_been_seen;
}

static bool keep_if_used(void *family, void *data)
{
    (void)data;
    return ((const struct run_tracker_family *)family)->members > 0;
}

void run_tracker_note(struct run_tracker *tracker, const struct job_change *item, time_t now)
{
    struct run_tracker_job *job;

    if (!item->is_gone) {
        note_sample(tracker, &item->sample, now);
    } else if ((job = id_table_find(&tracker->jobs, item->sample.id))) {
        close_job(tracker, job);
        id_table_remove(&tracker->jobs, job);
    }
}

void run_tracker_end_scan(struct run_tracker *tracker, const struct change_set *set)
{
    tracker->has_changed |= set->count > 0 || !tracker->has_seen_all;
    if (!set->is_complete)
        return;
    if (!tracker->has_seen_all) {
        id_table_filter(&tracker->jobs, keep_if_seen, tracker);
        id_table_filter(&tracker->families, keep_if_used, NULL);
    }
    tracker->has_seen_all = true;
    tracker->scanned = set->time;
}
