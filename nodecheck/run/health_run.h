/*
 * One health run: recall, inspect, act, remember, tell. Each step waits only for workers, and has
 * a share of the run's time, so that no combination of hangs can keep the later steps from running.
 */
#ifndef NODECHECK_RUN_HEALTH_RUN_H
#define NODECHECK_RUN_HEALTH_RUN_H

#include "nodecheck/checks/node_check.h"
#include "nodecheck/output/node_report.h"
#include "nodecheck/state/state_store.h"

/*
 * The latest end of each step, from the start of the run. The inspection takes the setting
 * `timeout`, and then LOOKUPS_MS.
 */
#define RECALLED_BY_MS 3000
#define ACTED_BY_MS 12000
#define SAVED_BY_MS 13000
#define TOLD_BY_MS 14000
#define RUN_MOST_MS 14600

struct run {
    int64_t started_ms;
    const struct config *config;
    struct report *report;
    struct store store;
    bool store_answers;
    struct text stored; /* the state file, as it was found or last written */
    struct state state;
    struct crew crew;
    struct controller controller;
    struct inspection inspection;
};

/* Fills `report`, whose dry_run the caller has set. */
int run_health_check(const struct config *config, struct report *report, struct problem *problem);

/* The rest is for the steps. */

/* Waits for the running workers for `most_ms`, but not past `by_ms` into the run. */
void run_wait(struct run *run, int64_t most_ms, int64_t by_ms);

/* How long run_wait() would wait. */
int64_t run_time_left(const struct run *run, int64_t most_ms, int64_t by_ms);

/* A warning about nodecheck itself. */
struct finding *run_warn(struct run *run, const char *cause, const char *message);

/* Takes the run's lock and loads the state. False if another run has the lock. */
bool run_recall(struct run *run);

/* Saves the state, if it has changed. Returns whether the next run will find it. */
bool run_remember(struct run *run);

/* Drains, undrains or asks for a reboot as the findings call for, and adds the `slurm` finding. */
void run_act(struct run *run);

/* Remembers, and tells syslog, the webhook and the metrics. */
void run_tell(struct run *run);

/* The same as UnkillableStepProgram, which has not run the checks and so tells only syslog. */
void run_testify(struct run *run);

#endif
