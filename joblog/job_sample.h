/* What a scan shows the recorder of a job. */
#ifndef JOBLOG_JOB_SAMPLE_H
#define JOBLOG_JOB_SAMPLE_H

#include <stdint.h>
#include <time.h>

#include "common/slice.h"
#include "joblog/gpu_meter.h"

/* One job record as the controller has it. Its texts last for the call only. */
struct job_sample {
    int64_t id;
    int64_t family;     /* the id of its array or heterogeneous job, else its own */
    int64_t array_task; /* or UNSET */
    int64_t uid, gid;
    const char *name, *partition, *account;
    enum {
        JOB_SAMPLE_PENDING,
        JOB_SAMPLE_RUNNING,
        JOB_SAMPLE_ENDED
    } state;
    const char *end_state; /* "COMPLETED", "TIMEOUT" and so on */
    time_t submitted;
    time_t started, ended; /* 0 if it has not */
    int64_t restarts;      /* how often it was requeued */

    /* What its latest run had, for each node: "gpu:a100:2(IDX:0-1)". A requeue leaves it there. */
    const char *const *gres;
    size_t gres_count;
    const char *asked[4];       /* its GRES for the job, and for each node, socket and task */
    struct gpu_reading reading; /* of its cards, while it runs */

    const char *comment, *admin_comment;
    struct slice waived; /* the rules that its exception waives; empty for most jobs */
};

#endif
