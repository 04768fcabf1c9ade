/* What the NVIDIA driver's Xid codes mean for the node. */
#ifndef NODECHECK_KLOG_XID_H
#define NODECHECK_KLOG_XID_H

#include <stdbool.h>
#include <stdint.h>

#include "nodecheck/base/node_finding.h"

#define XID_MOST 999

/* The admin's own verdicts. Starts as {0}. */
struct xid_overrides {
    struct {
        bool set;
        enum verdict verdict;
    } codes[XID_MOST + 1];
};

/* `details` is the rest of the log's line, after "CODE, ". */
enum verdict xid_verdict(int64_t code, const char *details, const struct xid_overrides *overrides);

const char *xid_meaning(int64_t code);

#endif
