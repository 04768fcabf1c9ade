/* The columns of samples.csv, which the measuring half writes and the reporting half reads. */
#ifndef SWEEP_BASE_SAMPLE_COLUMNS_H
#define SWEEP_BASE_SAMPLE_COLUMNS_H

#include <stdbool.h>

#define SAMPLES_FILE "samples.csv"

/* A row is these, the program's own figures, the usage below, and then these. */
#define COLUMNS_FIRST "count,sample,seconds,status"
#define COLUMNS_LAST "node,job,launcher,started,output"

/* What the kernel measures of a run. */
enum usage {
    USAGE_WALL_SECONDS,
    USAGE_USER_SECONDS,
    USAGE_SYSTEM_SECONDS,
    USAGE_PEAK_MIB,
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_VOLUNTARY_SWITCHES,
    USAGE_INVOLUNTARY_SWITCHES,
    USAGE_MIGRATIONS, /* from here on, only where the kernel offers the counter */
    USAGE_CYCLES,
    USAGE_INSTRUCTIONS,
    USAGE_CACHE_MISSES,
    USAGE_LLC_LOAD_MISSES,
    USAGE_FLOPS,
    USAGE_GFLOPS,
    USAGE_COUNT
};

extern const char *const usage_columns[USAGE_COUNT];

/* These ignore letter case, and know the names in OESA's files. */
bool column_is_count(const char *name);
bool column_is_time(const char *name);

/* Whether it is among COLUMNS_FIRST or COLUMNS_LAST. */
bool column_is_fixed(const char *name);

/* USAGE_COUNT if it is none of usage_columns. */
enum usage column_usage(const char *name);

#endif
