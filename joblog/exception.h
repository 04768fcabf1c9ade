/* The use of an exception by a job that exists, as a line of the log. */
#ifndef JOBLOG_EXCEPTION_H
#define JOBLOG_EXCEPTION_H

#include "common/arena.h"
#include "common/text.h"
#include "joblog/job_sample.h"

/* How many bytes of a reason are shown to people. */
#define EXCEPTION_REASON_SHOWN 1024

struct exception {
    time_t time;
    int64_t job_id; /* the one that sbatch printed */
    const char *user;
    const char *reason; /* empty if it has been taken off the job */
    const char *rules;  /* comma-separated */
};

/* Test `arena->failed` before using it. */
struct exception exception_of(const struct job_sample *sample, const char *user, time_t now,
                              struct arena *arena);

void exception_write(const struct exception *exception, struct text *line);

#endif
