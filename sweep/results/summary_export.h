/* A summary for other programs to read. What is absent is an empty cell, or null. */
#ifndef SWEEP_RESULTS_SUMMARY_EXPORT_H
#define SWEEP_RESULTS_SUMMARY_EXPORT_H

#include "sweep/results/sweep_summary.h"

void summary_add_csv(const struct summary *summary, struct text *text);
void summary_add_json(const struct summary *summary, struct text *text);

#endif
