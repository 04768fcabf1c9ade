/* The figures that a program prints itself, found by --metric and --header. */
#ifndef SWEEP_MEASURE_FIGURES_H
#define SWEEP_MEASURE_FIGURES_H

#include <regex.h>
#include <stdio.h>

#include "sweep/base/string_list.h"

#define FIGURES_MOST 64

/* Starts as {0}. */
struct figures {
    struct string_list names; /* those of the metrics, then those of the header */
    regex_t patterns[FIGURES_MOST];
    size_t pattern_count;
    char separator;
    int time; /* which of them takes the place of the measured time, or -1 */
};

/* `metrics` holds NAME=REGEX, and `header` may be NULL. Free the figures even after a failure. */
int figures_prepare(struct figures *figures, const struct string_list *metrics, const char *header,
                    struct problem *problem);

/*
 * Sets a value for each name, from the last line of the output that has it. Fails if a metric,
 * the header's row or a time above zero is missing. Other cells that are no number give NAN.
 */
int figures_read(const struct figures *figures, FILE *output, double *values,
                 struct problem *problem);

void figures_free(struct figures *figures);

#endif
