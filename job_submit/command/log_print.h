/* Prints what the log holds, users' words among it, for people and as JSON. */
#ifndef COMMAND_LOG_PRINT_H
#define COMMAND_LOG_PRINT_H

#include <time.h>

#include "job_submit/record/totals.h"

/* Up to `most` bytes of it, such that no terminal acts on them. */
void log_print_words(const char *words, size_t most);

/* "2025-03-01 09:30", in local time. */
void log_print_time(time_t moment);

/* `before`, then "key":"value". NULL is null. */
void log_print_member(const char *before, const char *key, const char *value);

/* The names of the columns are their keys in JSON. */
struct log_table {
    const char *key, *title;
    const char *first, *second;
    const char *sums[TOTAL_SUMS]; /* NULL after the last */
    int decimals;                 /* JSON has twice as many */
    bool has_total;
};

/* A member of a JSON object with a comma after it, or a titled table. -1 for want of memory. */
int log_print_table(const struct log_table *table, struct totals *totals, bool as_json);

#endif
