/*
 * The reason of a drain: "nodecheck: CAUSE; CAUSE". The controller keeps it through reboots and
 * lost state files, so it is also the memory of last resort.
 */
#ifndef NODECHECK_SLURM_REASON_H
#define NODECHECK_SLURM_REASON_H

#include <stdbool.h>

#include "nodecheck/base/node_finding.h"

#define REASON_MAX 512
#define CAUSE_KILL_TASK "Kill task failed"

struct reason {
    char text[REASON_MAX];
};

/* Names each cause of a drain once, as far as they fit. */
struct reason reason_from_findings(const struct node_findings *findings);

/* Leaves out what Slurm appends when a node reboots or falls silent. `text` may be NULL. */
struct reason reason_from_slurm(const char *text);

bool reason_equals(const struct reason *a, const struct reason *b);
bool reason_has_our_prefix(const struct reason *reason);

/* Slurm's own words and no more, so not with an admin's note added. */
bool reason_is_kill_task(const struct reason *reason);

/* Steps through the causes of one of our reasons. `*cursor` starts as NULL. */
bool reason_next_cause(const struct reason *reason, const char **cursor, char cause[CAUSE_MAX]);

bool reason_names(const struct reason *reason, const char *cause);

/* Names the cause, or would if it had room. */
bool reason_stands_for(const struct reason *reason, const char *cause);

#endif
