/* A samples.csv read back, also after a spreadsheet has saved it, or a person has typed one. */
#ifndef SWEEP_BASE_SAMPLE_TABLE_H
#define SWEEP_BASE_SAMPLE_TABLE_H

#include <stdbool.h>

#include "common/arena.h"
#include "sweep/base/count_set.h"
#include "sweep/base/string_list.h"

struct sample_row {
    int count;
    int sample;          /* 0 if the file does not number them */
    const char *failure; /* NULL for a good run */
    const char *output;  /* of a failed run, where it is kept; or NULL */
    double *values;      /* one for each column, NAN where there is no number */
};

/* Starts as {0}. */
struct sample_table {
    struct string_list columns; /* the time, then all that is not fixed, as the header names them */
    struct sample_row *rows;    /* in the file's order */
    size_t row_count;
    struct count_set counts;
    struct arena arena; /* what the rows point to */
};

/* A good run has a time above zero. Free the table even after a failure. */
int sample_table_parse(struct sample_table *table, const char *bytes, size_t length,
                       struct problem *problem);
int sample_table_read(struct sample_table *table, const char *path, struct problem *problem);

void sample_table_free(struct sample_table *table);

#endif
