/* The files of a report: summary.csv, the plots, and report.html, which holds them all. */
#ifndef SWEEP_RESULTS_REPORT_FILES_H
#define SWEEP_RESULTS_REPORT_FILES_H

#include "sweep/results/sweep_summary.h"

#define REPORT_PAGE "report.html"
#define REPORT_SUMMARY "summary.csv"

/* Starts as {0}. The two lists are in step. */
struct report_files {
    struct string_list names;
    struct string_list contents;
};

void report_files_make(struct report_files *files, const struct summary *summary);
int report_files_write(const struct report_files *files, const char *folder,
                       struct problem *problem);
void report_files_free(struct report_files *files);

#endif
