/* The folder of the log, the ledger and the outbox, which one controller uses at a time. */
#ifndef JOB_SUBMIT_RECORDER_STATE_DIR_H
#define JOB_SUBMIT_RECORDER_STATE_DIR_H

#include <limits.h>
#include <stdbool.h>

#include "common/problem.h"

#define STATE_PATH_MAX (PATH_MAX + 32)

/* node_exporter must reach the metrics. Each other file is closed to others by its own mode. */
#define STATE_DIR_MODE 0755

/* Starts as {.lock = -1}. */
struct state_dir {
    char path[PATH_MAX];
    char log[STATE_PATH_MAX], tracker[STATE_PATH_MAX];
    int lock;
};

/* Also lets go of the folder that it had. */
void state_dir_set(struct state_dir *dir, const char *path);

/* Makes the folder, if it is missing. */
int state_dir_make(const struct state_dir *dir, struct problem *problem);

/* False while another process has it. A folder that cannot be locked at all counts as ours. */
bool state_dir_claim(struct state_dir *dir);

void state_dir_release(struct state_dir *dir);

#endif
