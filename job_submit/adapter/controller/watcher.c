#include "job_submit/adapter/controller/watcher.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "job_submit/adapter/controller/plugin.h"
#include "job_submit/adapter/controller/survey.h"
#include "job_submit/facts/demand.h"
#include "job_submit/facts/worker.h"

/* Surveys are further apart on a long queue, so that they hold the locks under 1% of the time. */
#define SHORTEST_REST_MS 1000
#define LONGEST_REST_MS 10000
#define REST_PER_WORK 100
#define GLANCE_MS 100 /* how often it looks for a reconfigure */
#define STOP_MS 200

static const slurmctld_lock_t to_read = {
    .conf = READ_LOCK, .job = READ_LOCK, .node = READ_LOCK, .part = READ_LOCK, .fed = READ_LOCK};
static const slurmctld_lock_t to_change_jobs = {
    .conf = READ_LOCK, .job = WRITE_LOCK, .node = READ_LOCK, .part = READ_LOCK, .fed = READ_LOCK};

struct watcher {
    struct worker worker;
    atomic_int owners; /* the plugin and the thread */
    bool woken;
    struct overdue overdue;
    bool miscounted;
    time_t configured; /* when slurm.conf was read, as of the last survey */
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
    if (plugin && plugin->watcher == watcher && job_list && part_list &&
        !slurmctld_config.shutdown_time)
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

/* Gives when the next survey is due. */
static struct deadline survey(struct watcher *watcher)
{
    const int64_t started = processor_microseconds();
    struct plugin *plugin = enter(watcher, to_read);

    if (plugin) {
        survey_take(plugin, time(NULL), &watcher->overdue);
        watcher->miscounted = plugin->layout.cluster && seating_is_miscounted(&plugin->seating);
        watcher->configured = slurm_conf.last_update;
        leave(to_read);
    }
    const int64_t rest = (processor_microseconds() - started) * REST_PER_WORK / 1000;
    return deadline_in(lesser(greater(rest, SHORTEST_REST_MS), LONGEST_REST_MS));
}

/* All that needs the job write lock. */
static void tend_jobs(struct watcher *watcher)
{
    struct plugin *plugin = enter(watcher, to_change_jobs);

    if (plugin) {
        settlement_close(plugin);
        if (watcher->miscounted)
            survey_recount(plugin, time(NULL));
        for (size_t i = 0; i < watcher->overdue.count; i++)
            settlement_steer_again(plugin, watcher->overdue.ids[i]);
        leave(to_change_jobs);
    }
    watcher->overdue.count = 0;
    watcher->miscounted = false;
}

/* Read without its lock: a stale value only puts the survey off. */
static bool is_reconfigured(const struct watcher *watcher)
{
    return __atomic_load_n(&slurm_conf.last_update, __ATOMIC_RELAXED) != watcher->configured;
}

static void *run(void *data)
{
    struct watcher *watcher = data;
    struct deadline next_survey = deadline_in(SHORTEST_REST_MS);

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
        if (deadline_left_ms(next_survey) == 0 || is_reconfigured(watcher))
            next_survey = survey(watcher);
        if (woken || watcher->miscounted || watcher->overdue.count > 0)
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
