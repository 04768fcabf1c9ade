/* The use of an exception by a job that exists, as a line of the log and as an announcement. */
#ifndef RECORD_EXCEPTION_H
#define RECORD_EXCEPTION_H

#include "job_submit/facts/arena.h"
#include "job_submit/record/announcer.h"
#include "job_submit/record/sighting.h"

struct exception {
    time_t time;
    int64_t job_id; /* the one that sbatch printed */
    const char *user;
    const char *reason; /* empty if it has been taken off the job */
    const char *rules;  /* comma-separated */
};

/* Test `arena->failed` before using it. */
struct exception exception_of(const struct sighting *sighting, const char *user, time_t now,
                              struct arena *arena);

void exception_write(const struct exception *exception, struct text *line);

/* False for want of memory. */
bool exception_announce(const struct exception *exception, struct announcer *announcer);

#endif
