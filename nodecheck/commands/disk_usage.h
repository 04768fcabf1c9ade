/* Who uses a folder's space, and what nobody has touched for long. Walks the whole tree. */
#ifndef NODECHECK_COMMANDS_DISK_USAGE_H
#define NODECHECK_COMMANDS_DISK_USAGE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include "common/problem.h"

#define TALLY_UNTOUCHED_MAX 20

struct tally_owner {
    uid_t uid;
    int64_t bytes; /* on disk; a file with several names counts once */
    int64_t files;
    int64_t untouched_bytes;
};

/* A file, or a folder in which nothing was touched, inside a folder in which something was. */
struct tally_untouched {
    char *path;
    uid_t uid;
    int64_t bytes;
    time_t touched;
};

struct tally {
    struct tally_owner *owners; /* the largest first */
    size_t owner_count;
    struct tally_untouched untouched[TALLY_UNTOUCHED_MAX]; /* the largest first */
    size_t untouched_count;
    int64_t unreadable;
};

/*
 * Follows no link below `path`, and stays on its filesystem. Untouched is what was neither read nor
 * changed since `cutoff`.
 */
struct tally *tally_create(const char *path, time_t cutoff, struct problem *problem);
void tally_destroy(struct tally *tally);

#endif
