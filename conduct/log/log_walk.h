/* What replay and report share: which logs they read, for which period, and what they pass over. */
#ifndef CONDUCT_LOG_LOG_WALK_H
#define CONDUCT_LOG_LOG_WALK_H

#include "common/cli/arguments.h"
#include "common/cli/json_output.h"
#include "joblog/read/log_entry.h"
#include "joblog/read/period.h"

#define LOG_WALK_HELP                                                                              \
    "  --since WHEN    a date (2025-03-01), a moment (2025-03-01T09:30:00Z) or a time ago (7d)\n"  \
    "  --until WHEN    likewise; a date includes that day\n"                                       \
    "  LOG             files to read instead of the current and rotated logs in state_dir,\n"      \
    "                  packed or not; - is standard input\n"

/* Starts as {0}. The caller sets `since` and `until`, and ends with log_walk_free(). */
struct log_walk {
    const char *since, *until; /* as typed, or NULL */
    struct period period;
    const char *const *paths; /* ends with NULL */
    int64_t damaged, newer;
    struct arena arena;
};

/* Reads the period, and sees that the files are there. -1 after complaining. */
int log_walk_prepare(struct log_walk *walk, const struct arguments *arguments,
                     const char *state_dir);
void log_walk_free(struct log_walk *walk);

/*
 * Calls `visit`, which gives false if memory ran out, with each sound entry. An entry may lie
 * outside the period. Each file starts with an ENTRY_CLUSTER that has no snapshot, since it owes
 * nothing to the file before it. -1 after complaining.
 */
int log_walk_run(struct log_walk *walk, enum entry_depth depth,
                 bool (*visit)(const struct log_entry *entry, void *data), void *data);

/* Ends the output with the numbers of skipped lines: in words, or by json_stream_end(`json`). */
void log_walk_print_end(const struct log_walk *walk, json_object *json);

#endif
