/* What the lab is to hear about a running job. */
#ifndef JOB_SUBMIT_RECORDER_JOB_NOTICE_H
#define JOB_SUBMIT_RECORDER_JOB_NOTICE_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct job_notice {
    bool is_cancelled; /* or else warned */
    int64_t job_id;
    time_t time;
    const char *user, *rule, *text;
    struct job_notice *next;
};

#endif
