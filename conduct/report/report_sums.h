/* All that a report counts in the log. */
#ifndef CONDUCT_REPORT_REPORT_SUMS_H
#define CONDUCT_REPORT_REPORT_SUMS_H

#include "conduct/log/gpu_hours.h"
#include "conduct/log/log_print.h"
#include "joblog/read/period.h"

/* Starts as {0}. */
struct report_sums {
    int64_t requests, refused, runs;
    int64_t would_refuse; /* requests that were accepted only because of a rule's mode */
    time_t first, last;   /* of what was counted, or 0 */
    struct totals audit, findings, usage; /* as the tables below describe them */
    struct totals people, cards;          /* by one name, with the sums of gpu_hours.h */
    double all[HOURS_SUMS];
};

extern const struct log_table report_audit_table, report_findings_table, report_usage_table;

/* Counts as much of the entry as lies in the period. */
void report_sums_add(struct report_sums *sums, const struct log_entry *entry, struct period period);

void report_sums_free(struct report_sums *sums);

#endif
