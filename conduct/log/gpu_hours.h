/* The time for which runs held, used and waited for GPUs, as usage and report count it. */
#ifndef CONDUCT_LOG_GPU_HOURS_H
#define CONDUCT_LOG_GPU_HOURS_H

#include "common/cli/json_output.h"
#include "joblog/read/log_entry.h"
#include "joblog/read/totals.h"

/* Indexes into the sums of a struct total. */
enum hours_sum {
    HOURS_RUNS,
    HOURS_HELD,
    HOURS_SAMPLED, /* of those held, with the use known */
    HOURS_USED,    /* of those sampled */
    HOURS_WAITED,
    HOURS_WAITS, /* the runs whose wait is known */
    HOURS_SUMS
};

/* Adds `seconds` of a run, on `gpus` of its GPUs. */
void gpu_hours_add(double sums[HOURS_SUMS], const struct logged_run *run, int64_t gpus,
                   int64_t seconds, bool counts_wait);

/* NAN where nothing is known. */
double gpu_hours_used(const double sums[HOURS_SUMS]);
double gpu_hours_mean_use(const double sums[HOURS_SUMS]);  /* percent */
double gpu_hours_mean_wait(const double sums[HOURS_SUMS]); /* hours */

/* Adds the sums and the means as members. */
void gpu_hours_put(json_object *object, const double sums[HOURS_SUMS]);

/* The figures for people to read, with "-" for what is not known. */
struct hours_labels {
    char runs[24], held[24], sampled[24], used[24], use[24], waited[32], mean_wait[32];
};

struct hours_labels gpu_hours_labels(const double sums[HOURS_SUMS]);

#endif
