/* What `conduct usage` prints: for people in 80 columns, and as JSON. */
#ifndef CONDUCT_USAGE_USAGE_PRINT_H
#define CONDUCT_USAGE_USAGE_PRINT_H

#include "conduct/log/gpu_hours.h"

struct usage_run {
    struct logged_run run;
    time_t end;
    const char *user;
    struct usage_run *next;
};

struct usage {
    const char *user;             /* NULL if a job was named instead */
    time_t since;                 /* 0 for all time */
    const struct usage_run *runs; /* the latest to end first */
    size_t count;
    const struct cluster *cluster; /* or NULL */
};

/* A table of the latest runs, their sums, and the advice for the latest of each name. */
void usage_print_list(const struct usage *usage);

/* All that is known of each run. */
void usage_print_runs(const struct usage *usage);

/* Streams the runs, and gives the rest of the object for json_stream_end(). */
json_object *usage_print_json(const struct usage *usage);

#endif
