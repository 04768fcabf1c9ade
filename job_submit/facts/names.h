/* What the name service knows of a user. Asking can take for ever: use facts/identity.h. */
#ifndef FACTS_NAMES_H
#define FACTS_NAMES_H

#include <stdint.h>

#include "job_submit/facts/arena.h"

/* NULL for what is not known. */
struct names {
    const char *user, *group;
    const char *groups; /* comma-separated, with `group` among them */
    bool failed;        /* the service said that it cannot answer now, so some may be missing */
};

struct names names_look_up(int64_t uid, int64_t gid, struct arena *arena);

#endif
