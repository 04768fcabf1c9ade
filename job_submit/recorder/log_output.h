/*
 * The log file, and the lines that wait for it. The file is opened anew for each batch of lines,
 * so rotating it needs no signal. For one thread.
 */
#ifndef JOB_SUBMIT_RECORDER_LOG_OUTPUT_H
#define JOB_SUBMIT_RECORDER_LOG_OUTPUT_H

#include <sys/stat.h>

#include "common/text.h"
#include "common/units.h"

/* While the file cannot be written, decisions are dropped first: they leave room for the rest. */
#define BACKLOG_FOR_DECISIONS (8 * MIB)
#define BACKLOG_FOR_ALL (32 * MIB)

/* Starts as {0}. */
struct log_output {
    struct text backlog;
    struct text head; /* the cluster's line that is in force where the backlog starts */
    struct stat left; /* the file as it was after the last write */
    int64_t dropped;
};

/*
 * Queues the line and empties it. False, and counted, if it failed or the backlog is over `most`.
 */
bool log_output_add(struct log_output *output, struct text *line, size_t most);

/* What cannot be written stays in the backlog. */
int log_output_flush(struct log_output *output, const char *path, struct problem *problem);

/* Waits until the disk has what was flushed. */
void log_output_sync(const char *path);

void log_output_free(struct log_output *output);

#endif
