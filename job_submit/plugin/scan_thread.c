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

struct scan_thread {
    struct thread thread;
    atomic_int owners; /* the plugin and the thread */
    bool woken;
    struct deadline rested, next_full;
    bool has_backlog;
    bool was_on_standby;
    time_t scanned;    /* when the last scan began */
    time_t configured; /* when slurm.conf was read, as of then */
};

/* A reconfigure holds the locks that the thread may be waiting for, so either can be the last. */
static void release(struct scan_thread *scan_thread)
{
    if (--scan_thread->owners == 0)
        free(scan_thread);
}

/* NULL, with no lock held, unless the controller has its jobs and this is the plugin's scan thread.
 */
static struct plugin *enter(const struct scan_thread *scan_thread, slurmctld_lock_t locks)
{
    lock_slurmctld(locks);

    struct plugin *plugin = plugin_enter();
    if (plugin && plugin->scan_thread == scan_thread && job_list && part_list && is_in_control())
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
static bool is_reconfigured(const struct scan_thread *scan_thread)
{
    return __atomic_load_n(&slurm_conf.last_update, __ATOMIC_RELAXED) != scan_thread->configured;
}

static bool is_scan_due(const struct scan_thread *scan_thread)
{
    return is_reconfigured(scan_thread) ||
           (deadline_left_ms(scan_thread->rested) == 0 &&
            (scan_thread->has_backlog || deadline_left_ms(scan_thread->next_full) == 0 ||
             __atomic_load_n(&last_job_update, __ATOMIC_RELAXED) >= scan_thread->scanned));
}

static void scan(struct scan_thread *scan_thread, struct plugin *plugin)
{
    const bool is_full =
        is_reconfigured(scan_thread) || deadline_left_ms(scan_thread->next_full) == 0;
    const int64_t started = processor_microseconds();
    const time_t now = time(NULL);
    const bool has_walked = job_scan_take(plugin, now, is_full);
    const int64_t walk = processor_microseconds() - started;

    plugin->judging.until = deadline_in(RULES_MS);
    scan_thread->has_backlog = has_walked && !queue_order(plugin, now);
    plugin->judging.until = (struct deadline){0};

    const int64_t order = processor_microseconds() - started - walk;
    const int64_t rest = scan_thread->has_backlog ? (walk + order) * REST_PER_BACKLOG
                                                  : walk * REST_PER_WALK + order * REST_PER_ORDER;
    scan_thread->rested = deadline_in(lesser(rest / 1000, SCAN_SECONDS_MOST * 1000));
    if (is_full)
        scan_thread->next_full = deadline_in(FULL_SCAN_MS);
    scan_thread->scanned = now;
    scan_thread->configured = slurm_conf.last_update;
}

static void tend_jobs(struct scan_thread *scan_thread)
{
    struct plugin *plugin = enter(scan_thread, to_change_jobs);

    if (!plugin)
        return;
    if (scan_thread->was_on_standby) { /* the other controller has lent seats, and judged jobs */
        seat_table_free(&plugin->seat_table);
        cluster_cache_expire(&plugin->cluster_cache);
        scan_thread->was_on_standby = false;
    }
    plugin->judging.slow_ms = 0;
    edit_recheck_close(plugin);
    if (is_scan_due(scan_thread))
        scan(scan_thread, plugin);
    leave(to_change_jobs);
}

static void *run(void *data)
{
    struct scan_thread *scan_thread = data;

    for (;;) {
        thread_lock(&scan_thread->thread);
        if (!scan_thread->woken && !scan_thread->thread.stopping)
            thread_wait(&scan_thread->thread, deadline_in(GLANCE_MS));
        const bool woken = scan_thread->woken;
        const bool stopping = scan_thread->thread.stopping;
        scan_thread->woken = false;
        thread_unlock(&scan_thread->thread);

        if (stopping)
            break;
        if (!is_in_control())
            scan_thread->was_on_standby = scan_thread->scanned != 0;
        else if (woken || is_scan_due(scan_thread))
            tend_jobs(scan_thread);
    }
    release(scan_thread);
    return NULL;
}

struct scan_thread *scan_thread_create(struct problem *problem)
{
    struct scan_thread *scan_thread = calloc(1, sizeof(*scan_thread));

    if (!scan_thread)
        return NULL;
    scan_thread->owners = 2;
    if (thread_start(&scan_thread->thread, "conduct-watch", run, scan_thread, problem) < 0) {
        free(scan_thread);
        return NULL;
    }
    return scan_thread;
}

void scan_thread_wake(struct scan_thread *scan_thread)
{
    thread_lock(&scan_thread->thread);
    scan_thread->woken = true;
    thread_wake(&scan_thread->thread);
    thread_unlock(&scan_thread->thread);
}

void scan_thread_destroy(struct scan_thread *scan_thread)
{
    if (!scan_thread)
        return;
    thread_stop(&scan_thread->thread, deadline_in(STOP_MS));
    release(scan_thread);
}
