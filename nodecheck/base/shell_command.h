/*
 * Runs a command line under a deadline, and leaves none of its processes behind that can be killed.
 * It changes the calling process, so it is for a worker that has its own.
 */
#ifndef NODECHECK_BASE_SHELL_COMMAND_H
#define NODECHECK_BASE_SHELL_COMMAND_H

#include <stdbool.h>
#include <stdint.h>

#include "common/problem.h"

#define SHELL_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

/* How long after its timeout shell_command_run() returns, at the latest. */
#define SHELL_CLEAN_UP_MS 500

#define SHELL_OUTPUT_MOST_MIB 16

enum shell_end {
    SHELL_ENDED, /* by itself */
    SHELL_TIMED_OUT,
    SHELL_FLOODED, /* wrote more than SHELL_OUTPUT_MOST_MIB */
};

struct shell_result {
    enum shell_end end;
    int status; /* as from wait(), if it ended */
    bool left_children;
    int64_t output_bytes;
    char line[256]; /* the first that is not blank, of stdout or else of stderr */
};

/* `result` starts as zeros. `environment` is all that the command gets. */
int shell_command_run(const char *command, char *const *environment, int64_t timeout_ms,
                      struct shell_result *result, struct problem *problem);

#endif
