/* Who uses a folder's space, and what nobody has touched for long. Walks the whole tree. */
#ifndef NODECHECK_COMMANDS_DISK_USAGE_H
#define NODECHECK_COMMANDS_DISK_USAGE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include "common/problem.h"

#define DISK_UNTOUCHED_MAX 20

struct disk_owner {
    uid_t uid;
    int64_t bytes; /* on disk; a file with several names counts once */
    int64_t files;
    int64_t untouched_bytes;
};

/* A file, or a folder in which nothing was touched, inside a folder in which something was. */
struct disk_untouched {
    char *path;
    uid_t uid;
    int64_t bytes;
    time_t touched;
};

struct disk_usage {
    struct disk_owner *owners; /* the largest first */
    size_t owner_count;
    struct disk_untouched untouched[DISK_UNTOUCHED_MAX]; /* the largest first */
    size_t untouched_count;
    int64_t unreadable;
};

/*
 * Follows no link below `path`, and stays on its filesystem. Untouched is what was neither read nor
 * changed since `cutoff`.
 */
struct disk_usage *disk_usage_create(const char *path, time_t cutoff, struct problem *problem);
void disk_usage_destroy(struct disk_usage *usage);

#endif
