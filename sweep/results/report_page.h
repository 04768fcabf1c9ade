/* A report as one HTML page, with no script and nothing to fetch. */
#ifndef SWEEP_RESULTS_REPORT_PAGE_H
#define SWEEP_RESULTS_REPORT_PAGE_H

#include "sweep/results/sweep_summary.h"

/* `plots` are SVG pictures. */
void report_page_add(struct text *page, const struct summary *summary,
                     const struct string_list *plots);

#endif
