/* The log's line about one run of a job. */
#ifndef JOBLOG_RUN_LINE_H
#define JOBLOG_RUN_LINE_H

#include "common/text.h"
#include "joblog/job_sample.h"

struct run {
    int64_t job_id, number;
    time_t start, end;
    bool is_estimated; /* Slurm had forgotten the start or the end */
    const char *state;
    const char *details;
};

/* Whose job it is and what it has, as JSON members after a comma. NULL for want of memory. */
char *run_line_details(const struct job_sample *sample, const char *user);

void run_line_write(const struct run *run, struct text *line);

#endif
