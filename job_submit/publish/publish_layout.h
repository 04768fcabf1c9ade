/*
 * What publish_dir holds. The controller builds it in STAGING_FOLDER and copies it from there.
 * docs/record.md describes the files.
 */
#ifndef JOB_SUBMIT_PUBLISH_PUBLISH_LAYOUT_H
#define JOB_SUBMIT_PUBLISH_PUBLISH_LAYOUT_H

#include <limits.h>
#include <stdbool.h>

#define STAGING_FOLDER "published"   /* in state_dir */
#define PUBLISHED_RULES "rules.json" /* in the format of SOURCES_FILE, its name while staged */
#define RECENT_FOLDER "recent-jobs"  /* its files have the names and the format of logs */

/* Enough for a file in either place. */
#define PUBLISH_PATH_MAX (PATH_MAX + 3 * NAME_MAX)

/* What PrivateData lets everybody see. */
struct visibility {
    bool jobs, nodes;
};

#endif
