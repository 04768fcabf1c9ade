/* The checks, and how far each may go. */
#ifndef NODECHECK_SETTINGS_CHECK_MODE_H
#define NODECHECK_SETTINGS_CHECK_MODE_H

#include "nodecheck/base/node_finding.h"

/* In the order in which they are judged, which is that of the causes in a reason. */
enum check_id {
    CHECK_KILL_TASK,
    CHECK_HUNG_TASK,
    CHECK_KERNEL_LOG,
    CHECK_GPU,
    CHECK_DISK,
    CHECK_HARDWARE,
    CHECK_LINK,
    CHECK_DAEMON,
    CHECK_SCRIPT,
    CHECK_STRAY,
    CHECK_COUNT,
};

enum check_mode {
    MODE_ENFORCE,
    MODE_WARN, /* neither drains the node nor keeps it drained */
    MODE_OFF,
    MODE_UNSET,
};

/* Ends with NULL, at MODE_UNSET. */
static const char *const MODE_NAMES[] = {"enforce", "warn", "off", NULL};

static inline enum verdict check_mode_limit(enum check_mode mode, enum verdict verdict)
{
    return mode == MODE_WARN && verdict > VERDICT_WARN ? VERDICT_WARN : verdict;
}

#endif
