/* A summary's figures as tables of words, which the terminal, the mail and the page all show. */
#ifndef SWEEP_RESULTS_SUMMARY_GRID_H
#define SWEEP_RESULTS_SUMMARY_GRID_H

#include "sweep/results/sweep_summary.h"

/* The first row holds the headings. */
struct grid {
    struct string_list cells;
    size_t width;
};

struct grid grid_of_times(const struct summary *summary);

/* The means of the program's own figures. Its width is 1 if there are none. */
struct grid grid_of_metrics(const struct summary *summary);

/* A row for each thing that the kernel measured, or with `brief` for the main ones. */
struct grid grid_of_usage(const struct summary *summary, bool brief);

/* For each count that both have, how `after` compares. Only the headings if they share none. */
struct grid grid_of_comparison(const struct summary *before, const struct summary *after);

/* Adds the grid in aligned columns, and frees it. */
void grid_add_text(struct grid grid, struct text *text);

/* Adds a heading, the brief grids and the warnings. */
void summary_add_text(const struct summary *summary, struct text *text);

/* One sentence on what was timed and how the figures came about. The caller frees it. */
char *summary_method(const struct summary *summary);

#endif
