#include "job_submit/recorder/recorder.h"

#include <stdlib.h>
#include <string.h>

#include "common/thread.h"
#include "job_submit/recorder/record_writer.h"
#include "joblog/snapshot.h"

#define POLL_MS 100
#define STOP_MS 900
#define ANNOUNCER_STOP_MS 400

/* Changed jobs that may wait for the writer. */
#define NEWS_MOST 200000

struct recorder {
    struct worker worker;
    atomic_bool is_half_left;
    bool (*is_in_control)(void);

    /* Under the worker's lock. */
    struct batch *filling;
    struct hook_counts counts;
    bool has_lost_news; /* so the next survey must report every job */

    /* The writing thread's own. */
    struct batch *taken;
    struct writer *writer;
    bool has_announcer_stopped;

    struct sieve sieve; /* the surveying thread's own */
    struct announcer *announcer;
    struct identities *identities;
};

static void release(struct recorder *recorder)
{
    writer_destroy(recorder->writer);
    if (recorder->has_announcer_stopped)
        announcer_destroy(recorder->announcer);
    identities_destroy(recorder->identities);
    batch_destroy(recorder->filling);
    batch_destroy(recorder->taken);
    sieve_free(&recorder->sieve);
    free(recorder);
}

/* The thread and recorder_destroy() both call it, since a slow disk can make either the last. */
static void leave(struct recorder *recorder)
{
    if (atomic_exchange(&recorder->is_half_left, true))
        release(recorder);
}

/* Lets go of the lock meanwhile. */
static void write_batch(struct recorder *recorder, bool can_wait)
{
    struct batch *batch = recorder->taken;

    if (!batch_has_work(batch)) {
        recorder->taken = recorder->filling;
        recorder->filling = batch;
        batch = recorder->taken;
    }
    const struct hook_counts counts = recorder->counts;
    worker_unlock(&recorder->worker);
    if (writer_is_ready(recorder->writer, batch, can_wait)) {
        writer_take(recorder->writer, batch);
        batch_clear(batch);
        writer_flush(recorder->writer);
        if (can_wait)
            writer_save(recorder->writer, &counts, false);
    }
    worker_lock(&recorder->worker);
}

static void drop_news(struct recorder *recorder)
{
    recorder->has_lost_news = true;
    news_destroy(recorder->filling->news);
    recorder->filling->news = recorder->filling->last_news = NULL;
    recorder->filling->news_items = 0;
}

/* Lets go of the lock meanwhile. */
static void leave_folder(struct recorder *recorder)
{
    /* One batch may have waited for the folder, and the other has filled meanwhile. */
    write_batch(recorder, false);
    write_batch(recorder, false);
    drop_news(recorder);

    const struct hook_counts counts = recorder->counts;
    worker_unlock(&recorder->worker);
    announcer_leave_folder(recorder->announcer, deadline_in(ANNOUNCER_STOP_MS));
    writer_save(recorder->writer, &counts, true);
    writer_leave_folder(recorder->writer);
    worker_lock(&recorder->worker);
}

static void *serve(void *data)
{
    struct recorder *recorder = data;

    worker_lock(&recorder->worker);
    for (bool had_control = false, is_last = false; !is_last;) {
        if (!recorder->worker.stopping)
            worker_wait(&recorder->worker, deadline_in(POLL_MS));
        is_last = recorder->worker.stopping;

        const bool has_control = recorder->is_in_control();
        if (has_control && !is_last)
            write_batch(recorder, true);
        else if (has_control || had_control || recorder->filling->first)
            leave_folder(recorder);
        else if (recorder->filling->news)
            drop_news(recorder);
        had_control = has_control;
    }
    worker_unlock(&recorder->worker);

    recorder->has_announcer_stopped =
        announcer_stop(recorder->announcer, deadline_in(ANNOUNCER_STOP_MS));
    leave(recorder);
    return NULL;
}

static int start(struct recorder *recorder, void (*complain)(const char *line),
                 struct problem *problem)
{
    if (!(recorder->announcer = announcer_create(complain, problem)))
        return -1;
    recorder->writer = writer_create(recorder->identities, recorder->announcer, complain);
    recorder->filling = batch_create();
    recorder->taken = batch_create();
    if (!recorder->writer || !recorder->filling || !recorder->taken)
        problem_set(problem, "out of memory for the decision log");
    else if (worker_start(&recorder->worker, "conduct-record", serve, recorder, problem) == 0)
        return 0;
    recorder->has_announcer_stopped = announcer_stop(recorder->announcer, deadline_in(STOP_MS));
    return -1;
}

struct recorder *recorder_create(struct identities *identities, void (*complain)(const char *line),
                                 bool (*is_in_control)(void), struct problem *problem)
{
    struct recorder *recorder = calloc(1, sizeof(*recorder));

    if (!recorder) {
        problem_set(problem, "out of memory for the decision log");
        return NULL;
    }
    recorder->identities = identities_share(identities);
    recorder->is_in_control = is_in_control;
    recorder->counts = hook_counts_blank();
    sieve_init(&recorder->sieve);
    if (start(recorder, complain, problem) == 0)
        return recorder;
    release(recorder);
    return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    announcer_hush(recorder->announcer);
    worker_stop(&recorder->worker, deadline_in(STOP_MS));
    leave(recorder);
}

void recorder_configure(struct recorder *recorder, const struct config *config)
{
    struct destination destination;

    memcpy(destination.state_dir, config->state_dir, PATH_MAX);
    memcpy(destination.metrics_file, config->metrics_file, PATH_MAX);
    notify_read_settings(config->file, &destination.notify, NULL);

    worker_lock(&recorder->worker);
    recorder->filling->destination = destination;
    recorder->filling->has_destination = true;
    worker_unlock(&recorder->worker);
}

void recorder_cluster(struct recorder *recorder, const struct cluster *cluster)
{
    struct text json = {0};

    snapshot_write(cluster, SNAPSHOT_ONE_LINE, &json);
    char *snapshot = text_take(&json);

    worker_lock(&recorder->worker);
    if (snapshot)
        batch_add_snapshot(recorder->filling, snapshot);
    else
        recorder->counts.dropped++;
    worker_unlock(&recorder->worker);
}

void recorder_decision(struct recorder *recorder, const struct inquiry *inquiry,
                       const struct verdict *verdict)
{
    worker_lock(&recorder->worker);
    recorder->counts.dropped += !batch_add_decision(recorder->filling, inquiry, verdict);
    worker_unlock(&recorder->worker);
}

void recorder_hook_time(struct recorder *recorder, int64_t nanoseconds)
{
    worker_lock(&recorder->worker);
    metrics_observe(&recorder->counts.seconds, (double)nanoseconds / 1e9);
    worker_unlock(&recorder->worker);
}

void recorder_stale_files(struct recorder *recorder, size_t count)
{
    worker_lock(&recorder->worker);
    recorder->counts.stale_files = (int64_t)count;
    worker_unlock(&recorder->worker);
}

void recorder_trouble(struct recorder *recorder, enum trouble trouble, const char *sentence)
{
    worker_lock(&recorder->worker);
    recorder->counts.troubles[trouble]++;
    batch_add_trouble(recorder->filling, trouble, sentence);
    worker_unlock(&recorder->worker);
}

void recorder_survey_begin(struct recorder *recorder, time_t now)
{
    worker_lock(&recorder->worker);
    const size_t room = NEWS_MOST - recorder->filling->news_items;
    const bool starts_over = recorder->has_lost_news;
    recorder->has_lost_news = false;
    worker_unlock(&recorder->worker);

    if (starts_over) {
        sieve_free(&recorder->sieve);
        sieve_init(&recorder->sieve);
    }
    sieve_begin(&recorder->sieve, now, room);
}

void recorder_survey_job(struct recorder *recorder, const struct sighting *sighting)
{
    sieve_job(&recorder->sieve, sighting);
}

void recorder_survey_end(struct recorder *recorder)
{
    struct news *news = sieve_end(&recorder->sieve);

    if (!news)
        return;
    worker_lock(&recorder->worker);
    if (recorder->has_lost_news)
        news_destroy(news);
    else
        batch_add_news(recorder->filling, news);
    worker_unlock(&recorder->worker);
}
