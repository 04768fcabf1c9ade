/* The state folder. Everything here can block. */
#ifndef NODECHECK_STATE_STATE_STORE_H
#define NODECHECK_STATE_STATE_STORE_H

#include <limits.h>
#include <stdbool.h>

#include "common/problem.h"
#include "common/text.h"

struct state_store {
    const char *folder;
    char lock_path[PATH_MAX];
    char state_path[PATH_MAX];
};

void state_store_locate(struct state_store *store, const char *folder);

/* Makes the folder and the lock file. Sets errno. */
int state_store_prepare(const struct state_store *store, struct problem *problem);

/* A state that is missing, or is another user's, reads as empty. */
int state_store_read(const struct state_store *store, struct text *json, struct problem *problem);

/* Works on a full disk too. After a failure there is no state: none is better than an old one. */
int state_store_write(const struct state_store *store, const struct text *json,
                      struct problem *problem);

#endif
