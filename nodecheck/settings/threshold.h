/* When a disk counts as too full. */
#ifndef NODECHECK_SETTINGS_THRESHOLD_H
#define NODECHECK_SETTINGS_THRESHOLD_H

#include <stdbool.h>
#include <stdint.h>

#include "common/problem.h"

enum threshold_kind {
    THRESHOLD_UNSET,
    THRESHOLD_NEVER,
    THRESHOLD_PERCENT_USED,
    THRESHOLD_AMOUNT_FREE,
};

struct threshold {
    enum threshold_kind kind;
    double value;
};

struct thresholds {
    struct threshold warn;
    struct threshold drain;
};

/* Bytes or inodes. What is reserved for root counts as neither, as for df. */
struct fill {
    double used;
    double free;
};

/* "85%", "10% free", "20G", "20G free" or "never". `threshold` is a struct threshold. */
int threshold_parse_space(const char *string, void *threshold, struct problem *problem);

/* "85%", "10% free", "5000 free" or "never". */
int threshold_parse_inodes(const char *string, void *threshold, struct problem *problem);

/* Fills in what is unset so that it fits what is set. -1 if the warning would follow the drain. */
int thresholds_complete(struct thresholds *thresholds, const struct thresholds *defaults);

bool threshold_is_reached(struct threshold threshold, struct fill fill);

double fill_percent(struct fill fill);

#endif
