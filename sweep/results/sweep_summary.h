/* All that a report says about a sweep: the figures for each count, and what to be wary of. */
#ifndef SWEEP_RESULTS_SWEEP_SUMMARY_H
#define SWEEP_RESULTS_SWEEP_SUMMARY_H

#include <json.h>

#include "sweep/base/sample_columns.h"
#include "sweep/base/sample_table.h"
#include "sweep/plan/sweep_plan.h"
#include "sweep/results/statistics.h"

struct summary_point {
    int count;
    size_t outliers;
    size_t failed;
    struct statistics time;
    struct estimate speedup;
    struct estimate efficiency;
    struct estimate *means; /* for each column of the table */
};

/* Starts as {0}, but for the first two members. */
struct summary {
    enum trim trim;
    double peak_gflops; /* or 0 */
    const char *name;
    struct plan plan;   /* without a folder, for a bare CSV file */
    json_object *hosts; /* NULL for one too */
    struct sample_table table;
    struct summary_point *points; /* one for each count of the table */
    size_t point_count;
    const struct summary_point *baseline; /* the smallest count that has a time, or NULL */
    size_t missing;                       /* planned samples that have no good run */
    size_t unreplaced;                    /* failed runs that no later run has made good */
    struct string_list warnings;
    struct arena arena;
};

/* Reads a sweep's folder or a CSV file, and keeps `path`. Free the summary even after a failure. */
int summary_load(struct summary *summary, const char *path, struct problem *problem);

/* For a summary that has only its name and table so far. */
void summary_compute(struct summary *summary);

/* "threads", "ranks", or "count" where nothing tells. */
const char *summary_count_noun(const struct summary *summary);

/* The mean of something that the kernel measured, or NAN. */
double summary_usage(const struct summary *summary, const struct summary_point *point,
                     enum usage usage);

/* Whether any count has a number in that column. */
bool summary_has_column(const struct summary *summary, size_t column);

/* Whether the column is a figure of the program's own, other than its count and time. */
bool summary_is_metric(const struct summary *summary, size_t column);

void summary_free(struct summary *summary);

#endif
