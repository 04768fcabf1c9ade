/* The logs in state_dir: the current one, and those that logrotate has renamed. */
#ifndef JOBLOG_READ_LOG_FILES_H
#define JOBLOG_READ_LOG_FILES_H

#include <time.h>

#include "common/arena.h"

/*
 * Their paths, oldest first and ending with NULL, without those that were last written before
 * `since`. If there is no log at all, the path that the current one would have. NULL for want of
 * memory.
 */
const char *const *log_files_list(const char *state_dir, time_t since, struct arena *arena);

#endif
