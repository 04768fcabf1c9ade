/* What the name service knows of a user. Asking can take for ever: use name_cache.h. */
#ifndef JOB_SUBMIT_MODEL_NAME_LOOKUP_H
#define JOB_SUBMIT_MODEL_NAME_LOOKUP_H

#include <stdint.h>

#include "common/arena.h"

/* NULL for what is not known. */
struct names {
    const char *user, *group;
    const char *groups; /* comma-separated, with `group` among them */
    bool failed;        /* the service said that it cannot answer now, so some may be missing */
};

struct names name_lookup(int64_t uid, int64_t gid, struct arena *arena);

#endif
