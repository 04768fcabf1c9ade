/* What a run's samples say of the next request. With too few samples they say nothing. */
#ifndef CONDUCT_USAGE_RUN_ADVICE_H
#define CONDUCT_USAGE_RUN_ADVICE_H

#include "joblog/read/log_entry.h"

#define ADVICE_MOST 2 /* on its use, and on its memory */

struct advice {
    const char *kind;     /* as --json has it */
    char found[400];      /* one sentence */
    char next[160];       /* likewise */
    int64_t gpus, gpumem; /* to ask for, or UNSET */
};

struct run_advice {
    struct advice items[ADVICE_MOST];
    size_t count;
};

/* `cluster` is NULL if it is not known, and no other card is then spoken of. */
struct run_advice run_advice_of(const struct logged_run *run, int64_t seconds,
                                const struct cluster *cluster);

#endif
