/* A kernel log as text, in pieces of any size, cut into the kernel's own messages. */
#ifndef NODECHECK_KLOG_KLOG_TEXT_H
#define NODECHECK_KLOG_KLOG_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nodecheck/klog/klog_events.h"

/* The kernel's longest record, with every byte escaped. The rest of a longer line is dropped. */
#define KLOG_LINE_MAX 8192

/* pdsh mixes the lines of its hosts. So many can be in the middle of a trace at once. */
#define KLOG_PAUSED_MAX 16

struct klog_paused_trace {
    char host[KLOG_HOST_MAX];
    struct klog_trace trace;
};

/* Starts as {.events = ...}. */
struct klog_text {
    struct klog_events *events;
    int64_t lines;
    int64_t kernel_lines; /* by their prefix or their words */
    int64_t binary_lines;
    int64_t unreadable_line; /* the first with an Xid after an unknown prefix, or 0 */
    size_t unfinished;       /* bytes since the last line end */
    bool stamped;            /* whether any line so far had a prefix */
    bool is_one_hosts;       /* whether any such line had no host before it */
    size_t indent;           /* of the last such line */
    size_t length;
    char line[KLOG_LINE_MAX];
    char message[KLOG_LINE_MAX]; /* read once it is clear that no more lines belong to it */
    struct klog_paused_trace paused[KLOG_PAUSED_MAX];
};

void klog_text_add(struct klog_text *text, const char *bytes, size_t length);

/*
 * Reads a last line that has no line end, too. Returns its length if it made no event: it may be
 * half written, and worth reading again.
 */
size_t klog_text_finish(struct klog_text *text);

/* Says what a file that starts with these bytes is, if it is no text log. Otherwise NULL. */
const char *klog_text_other_format(const char *bytes, size_t length);

#endif
