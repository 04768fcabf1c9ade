/* The kernel's event counters, for the programs that this process goes on to start. */
#ifndef SWEEP_MEASURE_PERF_COUNTERS_H
#define SWEEP_MEASURE_PERF_COUNTERS_H

#include <stddef.h>
#include <stdint.h>

#include "sweep/base/sample_columns.h"

#define PERF_MOST_EVENTS 10

/* Each count of the event adds `weight` to that usage. Type and config are perf_event_open's. */
struct perf_event {
    enum usage usage;
    uint32_t type;
    uint64_t config;
    double weight;
};

struct perf_counters {
    struct perf_event events[PERF_MOST_EVENTS];
    int files[PERF_MOST_EVENTS];
    size_t count;
};

/* Fills in the events that this machine's processor may have. */
void perf_counters_choose(struct perf_counters *counters);

/* Counting starts when a child calls exec, and takes in its threads and descendants. */
void perf_counters_open(struct perf_counters *counters);

/* Sets their usage, to NAN where an event was not counted, and closes them. */
void perf_counters_finish(struct perf_counters *counters, double usage[USAGE_COUNT]);

#endif
