/*
 * Follows the log, and keeps a short form of its recent lines in the staging folder: runs and
 * exceptions whole, and of a decision only whose it was and the rules' outcomes.
 *
 * They go into segments, each the short form of one stretch of one log file. A segment's name says
 * where that stretch starts, so the next controller makes the last one again and goes on, and no
 * line is lost or doubled. The latest `cluster` line stands alone, in LOG_NAME.
 */
#ifndef JOB_SUBMIT_PUBLISH_RECENT_JOBS_H
#define JOB_SUBMIT_PUBLISH_RECENT_JOBS_H

#include <time.h>

#include "common/text.h"
#include "common/units.h"
#include "job_submit/publish/publish_layout.h"

#define SEGMENT_BYTES (256 * KIB) /* and at most one line more */
#define SEGMENTS_MOST 256
#define RECENT_DAYS 62

struct segment {
    uint64_t number;       /* from 1 */
    uint64_t inode, start; /* of its stretch */
    uint64_t end;          /* how far that has been read */
    time_t first, last;    /* of its lines */
    struct text lines;
};

/* Adds what may be published of a line of the log, which ends with its newline. */
void segment_add_line(struct segment *segment, const char *line);

/* Starts with the first two set, and the rest zero. */
struct recent_jobs {
    const char *state_dir;
    struct visibility visible;

    char folder[PATH_MAX + NAME_MAX];
    struct segment segment; /* the newest */
};

/* Stages at most one segment's worth of new lines. Gives 1 if more may be waiting, else 0 or -1. */
int recent_jobs_follow(struct recent_jobs *recent, struct problem *problem);

/* Removes the segments that are too old or too many. */
void recent_jobs_prune(const struct recent_jobs *recent, time_t now);

void recent_jobs_free(struct recent_jobs *recent);

#endif
