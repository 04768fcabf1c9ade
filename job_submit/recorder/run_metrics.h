/* The GPU time of the runs that have ended, by person and type of card, for Prometheus. */
#ifndef JOB_SUBMIT_RECORDER_RUN_METRICS_H
#define JOB_SUBMIT_RECORDER_RUN_METRICS_H

#include "common/arena.h"
#include "joblog/run_line.h"

/* Pairs of a person and a type. Further people have the user "", and then further types too. */
#define RUN_METRICS_PAIRS_MOST 500
#define RUN_METRICS_TYPES_MOST 64

/* Starts as {0}. */
struct run_metrics {
    struct run_series *series;
    size_t count;
    bool hides_people; /* everyone has the user "" */
    struct arena arena;
};

/* Starts over if that is a change. */
void run_metrics_hide_people(struct run_metrics *metrics, bool hides_people);

void run_metrics_count(struct run_metrics *metrics, const struct run *run);
void run_metrics_write(const struct run_metrics *metrics, struct text *page);
void run_metrics_free(struct run_metrics *metrics);

#endif
