/* What replay and report share: which logs they read, for which period, and what they pass over. */
#ifndef COMMAND_LOG_WALK_H
#define COMMAND_LOG_WALK_H

#include "job_submit/command/invocation.h"
#include "job_submit/record/log_entry.h"
#include "job_submit/record/period.h"

#define LOG_WALK_HELP                                                                              \
    "  --since WHEN    a date (2025-03-01), a moment (2025-03-01T09:30:00Z) or a time ago (7d)\n"  \
    "  --until WHEN    likewise; a date includes that day\n"                                       \
    "  LOG             files to read instead of decisions.jsonl in state_dir, packed or not;\n"    \
    "                  - is standard input\n"

struct log_walk {
    const char *since, *until; /* as typed, or NULL */
    struct period period;
    char *const *paths; /* ends with NULL */
    int64_t damaged, newer;

    char current[PATH_MAX + 32];
    char *only[2];
};

/* Reads the period, and sees that the files are there. -1 after complaining. */
int log_walk_prepare(struct log_walk *walk, const struct invocation *invocation,
                     const char *state_dir);

/*
 * Calls `visit` with each sound entry, which may lie outside the period, and with NULL before each
 * file. It gives false if memory ran out. -1 after complaining.
 */
int log_walk_run(struct log_walk *walk, enum entry_depth depth,
                 bool (*visit)(const struct log_entry *entry, void *data), void *data);

/* Say how many lines were passed over: as members of a JSON object, or in words if any were. */
void log_walk_print_json(const struct log_walk *walk);
void log_walk_print_text(const struct log_walk *walk);

#endif
