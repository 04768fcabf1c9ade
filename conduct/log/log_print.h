/* The times and tables that replay and report print, for people and as JSON. */
#ifndef CONDUCT_LOG_LOG_PRINT_H
#define CONDUCT_LOG_LOG_PRINT_H

#include <time.h>

#include "common/cli/json_output.h"
#include "joblog/read/totals.h"

/* "2025-03-01 09:30", in local time. */
void log_print_time(time_t moment);

/* The names of the columns are their keys in JSON. */
struct log_table {
    const char *key, *title;
    const char *first, *second;
    const char *sums[TOTAL_SUMS]; /* NULL after the last */
    int decimals;                 /* JSON has twice as many */
    bool has_total;
};

/* Prints a titled table, or adds it to `json` if that is not NULL. -1 for want of memory. */
int log_print_table(const struct log_table *table, struct totals *totals, json_object *json);

#endif
