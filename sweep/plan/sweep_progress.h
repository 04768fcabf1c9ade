/* Which of a plan's samples have a good run, and the line that tells a waiting user. */
#ifndef SWEEP_PLAN_SWEEP_PROGRESS_H
#define SWEEP_PLAN_SWEEP_PROGRESS_H

#include <stdbool.h>
#include <time.h>

#include "sweep/base/sample_table.h"
#include "sweep/plan/sweep_plan.h"

/* Starts as {0}. */
struct progress {
    bool *has; /* for each count of the plan, for each sample */
    size_t samples;
    size_t done;
    size_t total;
    size_t runs; /* with those that failed */
};

/* Each replaces what `progress` held. */
void progress_count(struct progress *progress, const struct plan *plan,
                    const struct sample_table *table);
int progress_read(struct progress *progress, const struct plan *plan, struct problem *problem);

/* `index` is that of a count in the plan, and samples are numbered from 1. */
bool progress_has(const struct progress *progress, size_t index, int sample);

/* Whether any of the samples from `first` to `last` is missing, at any count. */
bool progress_lacks(const struct progress *progress, int first, int last);

void progress_add_run(struct progress *progress, size_t index, int sample, bool good);

void progress_free(struct progress *progress);

/* Starts as {0}. */
struct progress_line {
    char shown[200];
    time_t shown_at;
    size_t first_runs; /* the pace is measured from these two */
    time_t first_at;
    size_t runs;
    time_t runs_at;
    size_t failed_before;
    bool started;
};

/* Shows the progress and the time left on stderr. `waiting` is why nothing runs now, or NULL. */
void progress_show(struct progress_line *line, const struct progress *progress,
                   const char *waiting);

/* Clears the line, on a terminal. */
void progress_hide(void);

#endif
