/* What a check is, and what it has to work with. */
#ifndef NODECHECK_CHECKS_CHECK_H
#define NODECHECK_CHECKS_CHECK_H

#include "nodecheck/base/finding.h"
#include "nodecheck/base/worker.h"
#include "nodecheck/kernel/census.h"
#include "nodecheck/memory/decision.h"
#include "nodecheck/memory/state.h"
#include "nodecheck/settings/config.h"

/* How many processes one check names for each verdict. */
#define CULPRITS_MOST 10

struct inspection {
    const struct config *config;
    const char *node_name;
    struct state *state;
    bool remembers; /* whether the state comes from an earlier run of this boot */
    struct crew *crew;
    struct findings *findings;

    /* Known once the workers have ended. */
    int64_t now_ms;
    enum standing standing;
    struct node_record node;
    const struct worker *census_worker;
    int64_t lookups_left_ms;
};

struct check {
    /* Starts workers, and blocks on nothing. May be NULL. */
    const void *(*start)(struct inspection *inspection);
    /* Gets what `start` returned, and frees it. Adds at least one finding. */
    void (*judge)(struct inspection *inspection, const void *started);
};

extern const struct check KILL_TASK_CHECK;
extern const struct check HUNG_TASK_CHECK;
extern const struct check KERNEL_LOG_CHECK;
extern const struct check GPU_CHECK;
extern const struct check DISK_CHECK;
extern const struct check STRAY_CHECK;

/* As Slurm's UnkillableStepProgram: keeps the evidence on that job, for the runs that follow. */
void kill_task_witness(struct inspection *inspection, int64_t job);

/* Starts the census, unless another check has. */
const void *inspection_start_census(struct inspection *inspection);

/* NULL if there is none, which is then reported as `unknown` of that check. */
const struct census *inspection_census(struct inspection *inspection, enum check_id check);

/* Whether we have the node drained for this cause. */
bool inspection_drained_for(const struct inspection *inspection, const char *cause);

/* Looks up the names. All look-ups of a run share one second, after which numbers must do. */
struct culprit inspection_culprit(struct inspection *inspection, const struct task *task);

/* Reports as `unknown` why a worker is not done. */
void inspection_give_up(struct inspection *inspection, enum check_id check,
                        const struct worker *worker);

#endif
