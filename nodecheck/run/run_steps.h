/*
 * A run's steps: load, check, apply, save, publish. Each step waits only for workers, and has
 * a share of the run's time, so that no combination of hangs can keep the later steps from running.
 */
#ifndef NODECHECK_RUN_RUN_STEPS_H
#define NODECHECK_RUN_RUN_STEPS_H

#include "nodecheck/base/boot_clock.h"
#include "nodecheck/checks/node_check.h"
#include "nodecheck/output/node_report.h"
#include "nodecheck/state/state_store.h"

/*
 * The latest end of each step, from the start of the run. The checks take the setting
 * `timeout`, and then LOOKUPS_MS.
 */
#define LOADED_BY_MS 3000
#define APPLIED_BY_MS 12000
#define SAVED_BY_MS 13000
#define PUBLISHED_BY_MS 14000

/* A step that comes late still gets the time that a healthy worker needs. */
#define STEP_LEAST_MS 100

struct run {
    int64_t started_ms;
    int64_t overtime_ms; /* that scripts may take, and by which the later steps are put off */
    const struct node_config *config;
    struct node_report *report;
    struct state_store store;
    bool store_answers;
    struct text stored; /* the state file, as it was found or last written */
    struct node_state state;
    struct worker_set workers;
    struct controller controller;
    struct check_context context;
    const struct worker *gres_worker; /* NULL if the cards' use is not sampled */
};

/* `most_ms`, or less if that would end past `by_ms` into the run. */
static inline int64_t run_time_left(const struct run *run, int64_t most_ms, int64_t by_ms)
{
    const int64_t left = run->started_ms + run->overtime_ms + by_ms - boot_clock_now();

    if (left < STEP_LEAST_MS)
        return STEP_LEAST_MS;
    return left < most_ms ? left : most_ms;
}

static inline void run_wait(struct run *run, int64_t most_ms, int64_t by_ms)
{
    workers_wait(&run->workers, run_time_left(run, most_ms, by_ms));
}

/* Where to use a file. /run, the usual place, is not worth a fork. */
static inline enum worker_place run_place_for(const struct run *run, const char *path)
{
    const struct mounts *mounts = run->context.mounts;

    return mounts && mounts_in_memory(mounts, path) ? IN_CALLER : IN_SHARED_PROCESS;
}

/* A warning about nodecheck itself. */
static inline struct node_finding *run_warn(struct run *run, const char *cause, const char *message)
{
    return findings_add(&run->report->findings, ABOUT_NODECHECK, VERDICT_WARN, cause, "%s",
                        message);
}

/* Takes the run's lock and loads the state. False if another run has the lock. */
bool run_load_state(struct run *run);

/* Saves the state, if it has changed. Returns whether the next run will find it. */
bool run_save_state(struct run *run);

/* Drains, undrains or asks for a reboot as the findings call for, and adds the `slurm` finding. */
void run_apply(struct run *run);

/* Once the checks have started: adds the worker that the next step needs. */
void run_start_gpu_use(struct run *run);

/* Moves the cards' idle clocks on, and updates the node's Extra field if that is worth it. */
void run_publish_gpu_use(struct run *run);

/* Saves the state, and tells syslog, the webhook and the metrics. */
void run_publish(struct run *run);

/* The same as UnkillableStepProgram, which has not run the checks and so tells only syslog. */
void run_publish_unkillable(struct run *run);

#endif
