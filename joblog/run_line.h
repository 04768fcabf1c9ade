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
    struct gpu_figures gpu;
};

/* Whose job it is and what it has, as JSON members after a comma. NULL for want of memory. */
char *run_line_details(const struct job_sample *sample, const char *user);

/* What can be read back from details without a JSON parser. Texts stay as JSON spells them. */
struct run_facts {
    struct slice user;
    struct slice gpus; /* for run_line_next_gpus() */
    int64_t waited;    /* 0 if it is not known */
};

struct gpu_total {
    struct slice type;
    int64_t count;
};

/* `details` may be NULL, or damaged. */
struct run_facts run_line_facts(const char *details);

/* Takes the next type off `rest`. */
bool run_line_next_gpus(struct slice *rest, struct gpu_total *gpus);

void run_line_write(const struct run *run, struct text *line);

#endif
