/*
 * The log file, and the lines that wait for it. The file is opened anew for each batch of lines,
 * so rotating it needs no signal. For one thread.
 */
#ifndef RECORD_LOGBOOK_H
#define RECORD_LOGBOOK_H

#include <sys/stat.h>

#include "common/text.h"
#include "common/units.h"

/* While the file cannot be written, decisions are dropped first: they leave room for the rest. */
#define BACKLOG_FOR_DECISIONS (8 * MIB)
#define BACKLOG_FOR_ALL (32 * MIB)

/* Starts as {0}. */
struct logbook {
    struct text backlog;
    struct text head; /* the cluster's line that is in force where the backlog starts */
    struct stat left; /* the file as it was after the last write */
    int64_t dropped;
};

/* Queues the line and empties it. False, and counted, if it failed or the backlog is over `most`.
 */
bool logbook_add(struct logbook *logbook, struct text *line, size_t most);

/* What cannot be written stays in the backlog. */
int logbook_flush(struct logbook *logbook, const char *path, struct problem *problem);

/* Waits until the disk has what was flushed. */
void logbook_sync(const char *path);

void logbook_free(struct logbook *logbook);

#endif
