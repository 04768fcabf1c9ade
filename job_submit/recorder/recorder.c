#include "job_submit/recorder/recorder.h"

#include <stdlib.h>
#include <string.h>

#include "common/thread.h"
#include "job_submit/recorder/record_writer.h"
#include "joblog/snapshot.h"

#define POLL_MS 100
#define STOP_MS 900
#define NOTIFIER_STOP_MS 400

/* Changed jobs that may wait for the writer. */
#define CHANGES_MOST 200000

struct recorder {
    struct thread thread;
    atomic_bool has_one_reference;
    bool (*is_in_control)(void);

    /* Under the thread's lock. */
    struct batch *filling;
    struct hook_counts counts;
    bool has_lost_changes; /* so the next scan must report every job */

    /* The writing thread's own. */
    struct batch *taken;
    struct writer *writer;
    bool has_notifier_stopped;

    struct job_changes changes; /* the scanning thread's own */
    struct notifier *notifier;
    struct name_cache *name_cache;
};

static void free_recorder(struct recorder *recorder)
{
    writer_destroy(recorder->writer);
    if (recorder->has_notifier_stopped)
        notifier_destroy(recorder->notifier);
    name_cache_destroy(recorder->name_cache);
    batch_destroy(recorder->filling);
    batch_destroy(recorder->taken);
    job_changes_free(&recorder->changes);
    free(recorder);
}

/* The thread and recorder_destroy() both call it, since a slow disk can make either the last. */
static void drop_reference(struct recorder *recorder)
{
    if (atomic_exchange(&recorder->has_one_reference, true))
        free_recorder(recorder);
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
    thread_unlock(&recorder->thread);
    if (writer_is_ready(recorder->writer, batch, can_wait)) {
        writer_take(recorder->writer, batch);
        batch_clear(batch);
        writer_flush(recorder->writer);
        if (can_wait)
            writer_save(recorder->writer, &counts, false);
    }
    thread_lock(&recorder->thread);
}

static void drop_changes(struct recorder *recorder)
{
    recorder->has_lost_changes = true;
    change_set_destroy(recorder->filling->first_set);
    recorder->filling->first_set = recorder->filling->last_set = NULL;
    recorder->filling->change_count = 0;
}

/* Lets go of the lock meanwhile. */
static void leave_folder(struct recorder *recorder)
{
    /* One batch may have waited for the folder, and the other has filled meanwhile. */
    write_batch(recorder, false);
    write_batch(recorder, false);
    drop_changes(recorder);

    const struct hook_counts counts = recorder->counts;
    thread_unlock(&recorder->thread);
    notifier_leave_folder(recorder->notifier, deadline_in(NOTIFIER_STOP_MS));
    writer_save(recorder->writer, &counts, true);
    writer_leave_folder(recorder->writer);
    thread_lock(&recorder->thread);
}

static void *serve(void *data)
{
    struct recorder *recorder = data;

    thread_lock(&recorder->thread);
    for (bool had_control = false, is_last = false; !is_last;) {
        if (!recorder->thread.stopping)
            thread_wait(&recorder->thread, deadline_in(POLL_MS));
        is_last = recorder->thread.stopping;

        const bool has_control = recorder->is_in_control();
        if (has_control && !is_last)
            write_batch(recorder, true);
        else if (has_control || had_control || recorder->filling->first)
            leave_folder(recorder);
        else if (recorder->filling->first_set)
            drop_changes(recorder);
        had_control = has_control;
    }
    thread_unlock(&recorder->thread);

    recorder->has_notifier_stopped =
        notifier_stop(recorder->notifier, deadline_in(NOTIFIER_STOP_MS));
    drop_reference(recorder);
    return NULL;
}

struct recorder *recorder_create(struct name_cache *name_cache, void (*complain)(const char *line),
                                 bool (*is_in_control)(void), struct problem *problem)
{
    struct recorder *recorder = calloc(1, sizeof(*recorder));

    if (!recorder) {
        problem_set(problem, "out of memory for the decision log");
        return NULL;
    }
    recorder->name_cache = name_cache_share(name_cache);
    recorder->is_in_control = is_in_control;
    recorder->counts = hook_counts_blank();
    job_changes_init(&recorder->changes);
    recorder->notifier = notifier_create(complain, problem);
    if (recorder->notifier) {
        recorder->writer = writer_create(recorder->name_cache, recorder->notifier, complain);
        recorder->filling = batch_create();
        recorder->taken = batch_create();
        if (!recorder->writer || !recorder->filling || !recorder->taken)
            problem_set(problem, "out of memory for the decision log");
        else if (thread_start(&recorder->thread, "conduct-record", serve, recorder, problem) == 0)
            return recorder;
        recorder->has_notifier_stopped = notifier_stop(recorder->notifier, deadline_in(STOP_MS));
    }
    free_recorder(recorder);
    return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    notifier_pause(recorder->notifier);
    thread_stop(&recorder->thread, deadline_in(STOP_MS));
    drop_reference(recorder);
}

void recorder_configure(struct recorder *recorder, const struct conduct_config *config)
{
    struct destination destination;

    memcpy(destination.state_dir, config->state_dir, PATH_MAX);
    memcpy(destination.metrics_file, config->metrics_file, PATH_MAX);
    notify_read_settings(config->file, &destination.notify, NULL);

    thread_lock(&recorder->thread);
    recorder->filling->destination = destination;
    recorder->filling->has_destination = true;
    thread_unlock(&recorder->thread);
}

void recorder_cluster(struct recorder *recorder, const struct cluster *cluster)
{
    struct text json = {0};

    snapshot_write(cluster, SNAPSHOT_ONE_LINE, &json);
    char *snapshot = text_take(&json);

    thread_lock(&recorder->thread);
    if (snapshot)
        batch_add_snapshot(recorder->filling, snapshot);
    else
        recorder->counts.dropped++;
    thread_unlock(&recorder->thread);
}

void recorder_decision(struct recorder *recorder, const struct eval_input *input,
                       const struct verdict *verdict)
{
    thread_lock(&recorder->thread);
    recorder->counts.dropped += !batch_add_decision(recorder->filling, input, verdict);
    thread_unlock(&recorder->thread);
}

void recorder_job_notice(struct recorder *recorder, const struct job_notice *notice)
{
    thread_lock(&recorder->thread);
    recorder->counts.dropped += !batch_add_notice(recorder->filling, notice);
    thread_unlock(&recorder->thread);
}

void recorder_hook_time(struct recorder *recorder, int64_t nanoseconds)
{
    thread_lock(&recorder->thread);
    metrics_observe(&recorder->counts.seconds, (double)nanoseconds / 1e9);
    thread_unlock(&recorder->thread);
}

void recorder_stale_files(struct recorder *recorder, size_t count)
{
    thread_lock(&recorder->thread);
    recorder->counts.stale_files = (int64_t)count;
    thread_unlock(&recorder->thread);
}

void recorder_fault(struct recorder *recorder, enum fault_kind fault, const char *sentence)
{
    thread_lock(&recorder->thread);
    recorder->counts.faults[fault]++;
    batch_add_fault(recorder->filling, fault, sentence);
    thread_unlock(&recorder->thread);
}

void recorder_scan_begin(struct recorder *recorder, time_t now)
{
    thread_lock(&recorder->thread);
    const size_t room = CHANGES_MOST - recorder->filling->change_count;
    const bool starts_over = recorder->has_lost_changes;
    recorder->has_lost_changes = false;
    thread_unlock(&recorder->thread);

    if (starts_over) {
        job_changes_free(&recorder->changes);
        job_changes_init(&recorder->changes);
    }
    job_changes_begin(&recorder->changes, now, room);
}

void recorder_scan_job(struct recorder *recorder, const struct job_sample *sample)
{
    job_changes_job(&recorder->changes, sample);
}

void recorder_scan_end(struct recorder *recorder, bool is_private)
{
    struct change_set *set = job_changes_end(&recorder->changes);

    if (!set)
        return;
    set->is_private = is_private;
    thread_lock(&recorder->thread);
    if (recorder->has_lost_changes)
        change_set_destroy(set);
    else
        batch_add_changes(recorder->filling, set);
    thread_unlock(&recorder->thread);
}
