/* Makes publish_dir equal to the staging folder. Nothing else in the plugin touches publish_dir. */
#ifndef JOB_SUBMIT_PUBLISH_PUBLISH_COPY_H
#define JOB_SUBMIT_PUBLISH_PUBLISH_COPY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "common/problem.h"

struct publish_copy {
    const char *staging, *publish_dir;
    bool shows_jobs; /* else their folder is removed, which tells readers that they are private */
    time_t since;    /* what was staged from then on is copied even if its size and date agree */
    atomic_bool is_cancelled; /* a copy that wakes from a dead mount then changes no more files */
};

/*
 * Replaces each file that differs in one step, removes the logs that are no longer staged, and sets
 * the date of publish_dir. It follows no link in there, and writes only to files that it has just
 * created. Gives 0 or an errno. It allocates nothing and takes no lock.
 */
int publish_copy_run(const struct publish_copy *copy);

/*
 * The same from a child process, for which only the calling thread waits. A thread that is stuck on
 * a dead mount would keep its whole process from ending, and from the exec of a reconfigure.
 */
int publish_copy_run_apart(const struct publish_copy *copy, struct problem *problem);

#endif
