#include "job_submit/recorder/run_tracker.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "joblog/exception.h"
#include "joblog/run_line.h"

/* A count of requeues that leaps further than this is not believed. */
#define UNSEEN_RUNS_MOST 16

#define REASON_MOST 1024

void ledger_init(struct ledger *ledger, struct identities *identities, struct log_output *output,
                 struct announcer *announcer)
{
    *ledger = (struct ledger){.jobs.item_size = sizeof(struct ledger_job),
                              .families.item_size = sizeof(struct ledger_family),
                              .identities = identities,
                              .output = output,
                              .announcer = announcer};
}

void ledger_free(struct ledger *ledger)
{
    for (struct ledger_job *job = NULL; (job = id_table_next(&ledger->jobs, job));)
        free(job->details);
    id_table_free(&ledger->jobs);
    id_table_free(&ledger->families);
}

static void describe_exception(const struct exception *exception, struct text *message)
{
    struct slice rest = slice_of(exception->rules);

    text_printf(message, "%s uses an exception to", text_excerpt(exception->user).text);
    for (struct slice rule; slice_next(&rest, ",", &rule);)
        text_printf(message, " [%.*s]", (int)rule.length, rule.start);
    text_printf(message, " for job %" PRId64, exception->job_id);
    text_add(message, *exception->reason ? ": " : ". Its comment no longer gives the reason.");
    text_add_printable(message, exception->reason, strlen(exception->reason), REASON_MOST);
}

/* False for want of memory. */
static bool announce(const struct exception *exception, struct announcer *announcer)
{
    const struct notice_field fields[] = {
        {"job_id", .integer = exception->job_id},
        {"user", .string = exception->user},
        {"rules", .string = exception->rules},
        {"reason", .string = exception->reason},
    };
    struct text text = {0};

    describe_exception(exception, &text);
    const bool is_described = !text.failed;
    if (is_described)
        announcer_tell(announcer, &(struct notice){"exception", text.data, exception->time, fields,
                                                   COUNT_OF(fields)});
    text_free(&text);
    return is_described;
}

static const char *owner_of(const struct ledger *ledger, const struct sighting *sighting,
                            struct arena *arena)
{
    struct request request = {.uid = sighting->uid, .gid = sighting->gid};

    identities_fill(ledger->identities, &request, arena);
    return request.user;
}

/* What a job had when it was first seen running stands: Slurm forgets it when a node fails. */
static void learn_details(const struct ledger *ledger, struct ledger_job *job,
                          const struct sighting *sighting)
{
    struct arena arena = {0};

    if (!job->details)
        job->details = run_details(sighting, owner_of(ledger, sighting, &arena));
    arena_free(&arena);
}

static void log_run(struct ledger *ledger, struct ledger_job *job, struct run run)
{
    struct text line = {0};

    run.job_id = job->id;
    run.number = job->run;
    run.details = job->details;
    run.end = run.end > run.start ? run.end : run.start;
    run_write(&run, &line);
    log_output_add(ledger->output, &line, BACKLOG_FOR_ALL);
    text_free(&line);

    job->settled = job->run + 1;
    job->last_start = run.is_estimated ? 0 : run.start;
    free(job->details);
    job->details = NULL;
}

/*
 * Slurm keeps the times of a requeued run only while it cleans up after it. It then makes that
 * moment the job's submit time. A run that no survey saw was over within about a second.
 */
static struct run requeued_run(const struct ledger_job *job, const struct sighting *sighting,
                               time_t now)
{
    const bool is_latest = job->run == sighting->restarts - 1;
    struct run run = {.start = sighting->started, .end = sighting->ended, .state = "REQUEUED"};

    if (is_latest && sighting->state == SIGHTING_PENDING && run.start > 0 && run.start <= run.end &&
        run.end <= now)
        return run;
    const bool is_resubmitted = sighting->submitted > job->started && sighting->submitted < now;
    run.end = is_resubmitted ? sighting->submitted : now;
    run.start = job->details ? job->started : run.end;
    run.is_estimated = !job->details;
    return run;
}

static void note_requeues(struct ledger *ledger, struct ledger_job *job,
                          const struct sighting *sighting, time_t now)
{
    struct sighting unseen = *sighting;

    if (job->details)
        log_run(ledger, job, requeued_run(job, sighting, now));
    if (sighting->restarts - job->run > UNSEEN_RUNS_MOST)
        job->run = sighting->restarts - 1;
    for (; job->run < sighting->restarts; job->run++) {
        const bool is_latest = job->run == sighting->restarts - 1;
        const bool has_started_again = sighting->state != SIGHTING_PENDING && sighting->started;

        if (job->run < job->settled)
            continue;
        const struct run run = requeued_run(job, sighting, now);
        unseen.gres_count = is_latest && !has_started_again ? sighting->gres_count : 0;
        learn_details(ledger, job, &unseen);
        log_run(ledger, job, run);
    }
    job->run = sighting->restarts;
}

/*
 * The start tells runs apart when ids are used again, or a crashed controller forgot a run. A job
 * that is cancelled while Slurm requeues it still shows the run before.
 */
static bool is_logged(const struct ledger_job *job, const struct sighting *sighting)
{
    const bool may_show_last = sighting->state == SIGHTING_ENDED && !job->details;

    return job->last_start == sighting->started && job->settled + may_show_last > job->run;
}

static void note_run(struct ledger *ledger, struct ledger_job *job, const struct sighting *sighting)
{
    if (sighting->state == SIGHTING_PENDING || (sighting->started && is_logged(job, sighting)))
        return;
    if (!sighting->started) {
        job->settled = job->run + 1;
        return;
    }
    job->started = sighting->started;
    learn_details(ledger, job, sighting);
    if (sighting->state == SIGHTING_ENDED)
        log_run(ledger, job,
                (struct run){
                    .start = job->started, .end = sighting->ended, .state = sighting->end_state});
}

static void publish(struct ledger *ledger, struct ledger_family *family, bool has_line,
                    const struct sighting *sighting, time_t now)
{
    struct arena arena = {0};
    struct text line = {0};
    const struct exception exception =
        exception_of(sighting, owner_of(ledger, sighting, &arena), now, &arena);

    line.failed = arena.failed;
    if (!has_line) {
        exception_write(&exception, &line);
        log_output_add(ledger->output, &line, BACKLOG_FOR_ALL);
    }
    family->is_announced = !arena.failed && announce(&exception, ledger->announcer);
    ledger->has_announced = true;
    text_free(&line);
    arena_free(&arena);
}

static void note_exception(struct ledger *ledger, struct ledger_job *job,
                           const struct sighting *sighting, time_t now)
{
    const bool has_line = id_table_find(&ledger->families, sighting->family) != NULL;
    struct ledger_family *family = id_table_add(&ledger->families, sighting->family);

    if (!family) {
        ledger->output->dropped++;
        return;
    }
    if (!job->family) {
        job->family = family->id;
        family->members++;
    }
    if (!family->is_announced)
        publish(ledger, family, has_line, sighting, now);
}

/* Slurm keeps a record of some jobs that it refuses, as having ended without a start. */
static bool has_exception(const struct sighting *sighting)
{
    return sighting->waived.length > 0 &&
           (sighting->state != SIGHTING_ENDED || sighting->started || sighting->restarts > 0);
}

static void note_sighting(struct ledger *ledger, const struct sighting *sighting, time_t now)
{
    struct ledger_job *job = id_table_add(&ledger->jobs, sighting->id);

    if (!job) {
        ledger->output->dropped++;
        return;
    }
    /* Runs from before installation are none of our business. */
    if (!ledger->surveyed && !job->details)
        job->run = sighting->restarts;
    job->has_been_seen = true;
    if (has_exception(sighting))
        note_exception(ledger, job, sighting, now);
    if (sighting->restarts != job->run)
        note_requeues(ledger, job, sighting, now);
    note_run(ledger, job, sighting);
}

/* A job that ran when last seen has ended and been purged since. */
static void close_job(struct ledger *ledger, struct ledger_job *job)
{
    struct ledger_family *family = id_table_find(&ledger->families, job->family);

    if (job->details)
        log_run(ledger, job,
                (struct run){.start = job->started,
                             .end = ledger->surveyed,
                             .is_estimated = true,
                             .state = "UNKNOWN"});
    if (family && --family->members == 0)
        id_table_remove(&ledger->families, family);
}

static void note_gone(struct ledger *ledger, int64_t id)
{
    struct ledger_job *job = id_table_find(&ledger->jobs, id);

    if (!job)
        return;
    close_job(ledger, job);
    id_table_remove(&ledger->jobs, job);
}

static bool keep_if_seen(void *item, void *ledger)
{
    struct ledger_job *job = item;

    if (!job->has_been_seen)
        close_job(ledger, job);
    return job->has_been_seen;
}

static bool keep_if_used(void *family, void *data)
{
    (void)data;
    return ((const struct ledger_family *)family)->members > 0;
}

void ledger_note(struct ledger *ledger, const struct news_item *item, time_t now)
{
    if (item->is_gone)
        note_gone(ledger, item->sighting.id);
    else
        note_sighting(ledger, &item->sighting, now);
}

void ledger_conclude(struct ledger *ledger, const struct news *news)
{
    ledger->has_changed |= news->count > 0 || !ledger->is_in_step;
    if (!news->is_complete)
        return;
    if (!ledger->is_in_step) {
        id_table_filter(&ledger->jobs, keep_if_seen, ledger);
        id_table_filter(&ledger->families, keep_if_used, NULL);
    }
    ledger->is_in_step = true;
    ledger->surveyed = news->time;
}
