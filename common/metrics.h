/*
 * Prometheus's text format, for node_exporter's textfile collector. Build a page in a text: each
 * family once, followed by all its samples. Names are the caller's constants and are not checked.
 */
#ifndef COMMON_METRICS_H
#define COMMON_METRICS_H

#include <stddef.h>
#include <stdint.h>

#include "common/problem.h"
#include "common/text.h"

enum metrics_type {
    METRICS_COUNTER, /* its name ends in _total */
    METRICS_GAUGE,
    METRICS_HISTOGRAM,
};

struct metrics_label {
    const char *name;
    const char *value; /* any bytes: they pass through text_add_printable() */
};

#define METRICS_BOUNDS_MAX 16

/* Starts as {.bounds = ..., .bound_count = ...}. May be copied. */
struct metrics_histogram {
    const double *bounds; /* rising; +Inf is implied */
    size_t bound_count;   /* at most METRICS_BOUNDS_MAX */
    uint64_t counts[METRICS_BOUNDS_MAX + 1];
    double sum;
};

void metrics_observe(struct metrics_histogram *histogram, double value);

/* The HELP and TYPE lines. */
void metrics_add_family(struct text *page, const char *name, enum metrics_type type,
                        const char *help);

/* One value of a counter or a gauge. `labels` may be NULL. */
void metrics_add_sample(struct text *page, const char *name, const struct metrics_label *labels,
                        size_t label_count, double value);

/* The _bucket, _sum and _count samples. */
void metrics_add_histogram(struct text *page, const char *name, const struct metrics_label *labels,
                           size_t label_count, const struct metrics_histogram *histogram);

/* Replaces the file in one step, with mode 0644. A page that ran out of memory is not written. */
int metrics_write(const char *path, const struct text *page, struct problem *problem);

#endif
