/* Reading /dev/kmsg or a log file, from where the last run stopped. This can block. */
#ifndef NODECHECK_KLOG_KLOG_SOURCE_H
#define NODECHECK_KLOG_KLOG_SOURCE_H

#include <stdint.h>

#include "common/problem.h"
#include "nodecheck/klog/klog_events.h"

/* {0} is the start. */
struct klog_cursor {
    int64_t sequence;    /* of the next record of /dev/kmsg; valid for one boot */
    int64_t offset;      /* in a file */
    int64_t fingerprint; /* of the bytes before the offset, or of /dev/kmsg's last */
};

struct klog_reading {
    struct klog_cursor cursor;
    int64_t messages;
    bool is_kernel_log;      /* and not empty, binary or some other text */
    int64_t lost;            /* overwritten before they were read */
    int64_t unreadable_line; /* see struct klog_text */
    struct klog_events events;
};

/* The caller sets the cursor and starts the events. `path` only names `fd` in a problem. */
int klog_source_read(int fd, const char *path, struct klog_reading *reading,
                     struct problem *problem);

#endif
