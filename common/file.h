/* Whole files, read with a bound and replaced in one step. */
#ifndef COMMON_FILE_H
#define COMMON_FILE_H

#include <stddef.h>
#include <sys/types.h>

#include "common/problem.h"
#include "common/text.h"

/* Adds a regular file of at most `most` bytes to `content`. A FIFO never blocks it. Sets errno. */
int file_read(const char *path, size_t most, struct text *content, struct problem *problem);

/*
 * Readers see the old content or the new, also after a crash or on a full disk. The umask does not
 * apply. A symbolic link is replaced, not followed; a device or the like is refused.
 */
int file_replace(const char *path, const char *bytes, size_t length, mode_t mode,
                 struct problem *problem);

/* Gives how much was written, and sets errno if that is not all. */
size_t file_write(int fd, const char *bytes, size_t length);

/* Copies the rest of one open file to another. Sets errno, and allocates nothing. */
int file_copy(int from, int to);

/* For a child process: closes that descriptor and all above it. */
void file_close_from(int first);

/* Creates the folder with `mode` and its parents with 0755, where they are missing. */
int file_make_folder(const char *path, mode_t mode, struct problem *problem);

#endif
