#include "job_submit/plugin/scan_thread.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/thread.h"
#include "job_submit/model/gpu_request.h"
#include "job_submit/plugin/job_scan.h"
#include "job_submit/plugin/plugin.h"

/*
 * Scans are further apart on a long queue, so that walking it holds the locks under 1% of the time.
 * The rules get a bounded share of each scan, and a rest in proportion after it.
 */
#define REST_PER_WALK 100
#define REST_PER_ORDER 30
#define REST_PER_BACKLOG 3 /* while jobs wait to be judged under new rules */
#define RULES_MS 20
#define GLANCE_MS 50 /* how often it looks whether anything has changed */
#define FULL_SCAN_MS 1000
#define STOP_MS 200

static const slurmctld_lock_t to_change_jobs = {
    .conf = READ_LOCK, .job = WRITE_LOCK, .node = READ_LOCK, .part = READ_LOCK, .fed = READ_LOCK};

struct watcher {
    struct worker worker;
    atomic_int owners; /* the plugin and the thread */
    bool woken;
    struct deadline rested, next_full;
    bool has_backlog;
    bool was_on_standby;
    time_t scanned;    /* when the last scan began */
    time_t configured; /* when slurm.conf was read, as of then */
};

/* A reconfigure holds the locks that the thread may be waiting for, so either can be the last. */
static void release(struct watcher *watcher)
{
    if (--watcher->owners == 0)
        free(watcher);
}

/* NULL, with no lock held, unless the controller has its jobs and this is the plugin's watcher. */
static struct plugin *enter(const struct watcher *watcher, slurmctld_lock_t locks)
{
    lock_slurmctld(locks);

    struct plugin *plugin = plugin_enter();
    if (plugin && plugin->watcher == watcher && job_list && part_list && is_in_control())
        return plugin;
    if (plugin)
        plugin_leave();
    unlock_slurmctld(locks);
    return NULL;
}

static void leave(slurmctld_lock_t locks)
{
    plugin_leave();
    unlock_slurmctld(locks);
}

static int64_t processor_microseconds(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * INT64_C(1000000) + used.tv_nsec / 1000;
}

/* These are read without their locks: a stale value only puts a scan off. */
static bool is_reconfigured(const struct watcher *watcher)
{
    return __atomic_load_n(&slurm_conf.last_update, __ATOMIC_RELAXED) != watcher->configured;
}

static bool is_scan_due(const struct watcher *watcher)
{
    return is_reconfigured(watcher) ||
           (deadline_left_ms(watcher->rested) == 0 &&
            (watcher->has_backlog || deadline_left_ms(watcher->next_full) == 0 ||
             __atomic_load_n(&last_job_update, __ATOMIC_RELAXED) >= watcher->scanned));
}

static void scan(struct watcher *watcher, struct plugin *plugin)
{
    const bool is_full = is_reconfigured(watcher) || deadline_left_ms(watcher->next_full) == 0;
    const int64_t started = processor_microseconds();
    const time_t now = time(NULL);
    const bool has_walked = survey_take(plugin, now, is_full);
    const int64_t walk = processor_microseconds() - started;

    plugin->judging.until = deadline_in(RULES_MS);
    watcher->has_backlog = has_walked && !queue_order(plugin, now);
    plugin->judging.until = (struct deadline){0};

    const int64_t order = processor_microseconds() - started - walk;
    const int64_t rest = watcher->has_backlog ? (walk + order) * REST_PER_BACKLOG
                                              : walk * REST_PER_WALK + order * REST_PER_ORDER;
    watcher->rested = deadline_in(lesser(rest / 1000, SCAN_SECONDS_MOST * 1000));
    if (is_full)
        watcher->next_full = deadline_in(FULL_SCAN_MS);
    watcher->scanned = now;
    watcher->configured = slurm_conf.last_update;
}

static void tend_jobs(struct watcher *watcher)
{
    struct plugin *plugin = enter(watcher, to_change_jobs);

    if (!plugin)
        return;
    if (watcher->was_on_standby) { /* the other controller has lent seats, and judged jobs */
        seating_free(&plugin->seating);
        layout_expire(&plugin->layout);
        watcher->was_on_standby = false;
    }
    plugin->judging.slow_ms = 0;
    settlement_close(plugin);
    if (is_scan_due(watcher))
        scan(watcher, plugin);
    leave(to_change_jobs);
}

static void *run(void *data)
{
    struct watcher *watcher = data;

    for (;;) {
        worker_lock(&watcher->worker);
        if (!watcher->woken && !watcher->worker.stopping)
            worker_wait(&watcher->worker, deadline_in(GLANCE_MS));
        const bool woken = watcher->woken;
        const bool stopping = watcher->worker.stopping;
        watcher->woken = false;
        worker_unlock(&watcher->worker);

        if (stopping)
            break;
        if (!is_in_control())
            watcher->was_on_standby = watcher->scanned != 0;
        else if (woken || is_scan_due(watcher))
            tend_jobs(watcher);
    }
    release(watcher);
    return NULL;
}

struct watcher *watcher_create(struct problem *problem)
{
    struct watcher *watcher = calloc(1, sizeof(*watcher));

    if (!watcher)
        return NULL;
    watcher->owners = 2;
    if (worker_start(&watcher->worker, "conduct-watch", run, watcher, problem) < 0) {
        free(watcher);
        return NULL;
    }
    return watcher;
}

void watcher_wake(struct watcher *watcher)
{
    worker_lock(&watcher->worker);
    watcher->woken = true;
    worker_wake(&watcher->worker);
    worker_unlock(&watcher->worker);
}

void watcher_destroy(struct watcher *watcher)
{
    if (!watcher)
        return;
    worker_stop(&watcher->worker, deadline_in(STOP_MS));
    release(watcher);
}
