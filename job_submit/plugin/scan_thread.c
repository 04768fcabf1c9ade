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

static const slurmctld_lock_t to_cancel_jobs = {
    .conf = READ_LOCK, .job = WRITE_LOCK, .node = WRITE_LOCK, .part = READ_LOCK, .fed = READ_LOCK};

struct scan_thread {
    struct thread thread;
    atomic_int owners; /* the plugin and the thread */
    bool woken;
    struct deadline rested, next_full;
    bool has_backlog;
    bool must_cancel; /* so it needs the node write lock too */
    bool was_on_standby;
    time_t scanned;    /* when the last scan began */
    time_t configured; /* when slurm.conf was read, as of then */
};

/* A reconfigure holds the locks that the thread may be waiting for, so either can be the last. */
static void release(struct scan_thread *scanner)
{
    if (--scanner->owners == 0)
        free(scanner);
}

/* NULL, with no lock held, unless the controller has its jobs and this thread is the plugin's. */
static struct plugin *enter(const struct scan_thread *scanner, slurmctld_lock_t locks)
{
    lock_slurmctld(locks);

    struct plugin *plugin = plugin_enter();
    if (plugin && plugin->scan_thread == scanner && job_list && part_list && is_in_control())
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
static bool is_reconfigured(const struct scan_thread *scanner)
{
    return __atomic_load_n(&slurm_conf.last_update, __ATOMIC_RELAXED) != scanner->configured;
}

static bool is_scan_due(const struct scan_thread *scanner)
{
    return is_reconfigured(scanner) ||
           (deadline_left_ms(scanner->rested) == 0 &&
            (scanner->has_backlog || deadline_left_ms(scanner->next_full) == 0 ||
             __atomic_load_n(&last_job_update, __ATOMIC_RELAXED) >= scanner->scanned));
}

static void scan(struct scan_thread *scanner, struct plugin *plugin)
{
    const bool is_full = is_reconfigured(scanner) || deadline_left_ms(scanner->next_full) == 0;
    const int64_t started = processor_microseconds();
    const time_t now = time(NULL);
    const bool has_walked = job_scan_take(plugin, now, is_full);
    const int64_t walk = processor_microseconds() - started;

    plugin->judging.is_in_scan = true;
    plugin->judging.left_ns = RULES_MS * MILLISECOND_NS;
    scanner->has_backlog = has_walked && !queue_order(plugin, now);
    if (has_walked && is_full)
        job_watch_judge(plugin);
    plugin->judging.is_in_scan = false;

    const int64_t order = processor_microseconds() - started - walk;
    const int64_t rest = scanner->has_backlog ? (walk + order) * REST_PER_BACKLOG
                                              : walk * REST_PER_WALK + order * REST_PER_ORDER;
    scanner->rested = deadline_in(lesser(rest / 1000, SCAN_SECONDS_MOST * 1000));
    if (is_full)
        scanner->next_full = deadline_in(FULL_SCAN_MS);
    scanner->scanned = now;
    scanner->configured = slurm_conf.last_update;
}

static void tend_jobs(struct scan_thread *scanner)
{
    const slurmctld_lock_t locks = scanner->must_cancel ? to_cancel_jobs : to_change_jobs;
    struct plugin *plugin = enter(scanner, locks);

    if (!plugin)
        return;
    if (scanner->was_on_standby) { /* the other controller has lent seats, and judged jobs */
        seat_table_free(&plugin->seat_table);
        cluster_cache_expire(&plugin->cluster_cache);
        plugin->watch.cancel_count = 0;
        scanner->was_on_standby = false;
    }
    plugin->judging.slow_ms = 0;
    edit_recheck_close(plugin);
    if (scanner->must_cancel)
        job_watch_cancel(&plugin->watch);
    if (is_scan_due(scanner))
        scan(scanner, plugin);
    scanner->must_cancel = plugin->watch.cancel_count > 0;
    leave(locks);
}

static void *run(void *data)
{
    struct scan_thread *scanner = data;

    for (;;) {
        thread_lock(&scanner->thread);
        if (!scanner->woken && !scanner->thread.stopping)
            thread_wait(&scanner->thread, deadline_in(GLANCE_MS));
        const bool woken = scanner->woken;
        const bool stopping = scanner->thread.stopping;
        scanner->woken = false;
        thread_unlock(&scanner->thread);

        if (stopping)
            break;
        if (!is_in_control())
            scanner->was_on_standby = scanner->scanned != 0;
        else if (woken || is_scan_due(scanner))
            tend_jobs(scanner);
    }
    release(scanner);
    return NULL;
}

struct scan_thread *scan_thread_create(struct problem *problem)
{
    struct scan_thread *scanner = calloc(1, sizeof(*scanner));

    if (!scanner)
        return NULL;
    scanner->owners = 2;
    if (thread_start(&scanner->thread, "conduct-scan", run, scanner, problem) < 0) {
        free(scanner);
        return NULL;
    }
    return scanner;
}

void scan_thread_wake(struct scan_thread *scanner)
{
    thread_lock(&scanner->thread);
    scanner->woken = true;
    thread_wake(&scanner->thread);
    thread_unlock(&scanner->thread);
}

void scan_thread_destroy(struct scan_thread *scanner)
{
    if (!scanner)
        return;
    thread_stop(&scanner->thread, deadline_in(STOP_MS));
    release(scanner);
}
