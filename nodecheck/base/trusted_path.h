/*
 * Whether root may run something: nobody else can change it, or any folder or link on the way to
 * it. Besides root, the caller's own user and `owner` are trusted. All of this can block.
 */
#ifndef NODECHECK_BASE_TRUSTED_PATH_H
#define NODECHECK_BASE_TRUSTED_PATH_H

#include <sys/types.h>

#include "common/problem.h"

/* A relative path starts at the current folder. */
int trusted_path_check(const char *path, uid_t owner, struct problem *problem);

/*
 * The same for the programs and scripts that a line of shell names. What it computes, or what they
 * go on to run, cannot be seen.
 */
int trusted_path_check_command(const char *command, uid_t owner, struct problem *problem);

#endif
