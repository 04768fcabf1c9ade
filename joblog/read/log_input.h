/* The lines of one log file, in bounded memory. For the command: it may start gzip or the like. */
#ifndef JOBLOG_READ_LOG_INPUT_H
#define JOBLOG_READ_LOG_INPUT_H

#include <stdbool.h>
#include <stddef.h>

#include "common/problem.h"
#include "common/units.h"

#define LOG_LINE_MOST (16 * MIB)

struct log_input;

/* "-" is standard input. A file, but not a pipe, may be packed by gzip, xz, zstd or bzip2. */
struct log_input *log_input_open(const char *path, struct problem *problem);

/* The next line that is not empty, or NULL. Of a longer one than LOG_LINE_MOST, only its end. */
char *log_input_next(struct log_input *input, size_t *length);

/* Fails if reading or unpacking did. */
int log_input_close(struct log_input *input, struct problem *problem);

#endif
