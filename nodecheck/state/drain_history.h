/* The history file: an event on each line, as JSON, the oldest first. All of this can block. */
#ifndef NODECHECK_STATE_DRAIN_HISTORY_H
#define NODECHECK_STATE_DRAIN_HISTORY_H

#include "common/text.h"
#include "nodecheck/state/node_state.h"

/* Adds the file's lines to `lines`, and then those of `events` that it lacks. It may be missing. */
int drain_history_read(const char *path, const struct node_events *events, struct text *lines,
                       struct problem *problem);

/* Adds the events to the file, and drops what is older than the last few thousand. */
int drain_history_add(const char *path, const struct node_events *events, struct problem *problem);

#endif
