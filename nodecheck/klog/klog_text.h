/* A kernel log as text, in pieces of any size, cut into the kernel's own messages. */
#ifndef NODECHECK_KLOG_KLOG_TEXT_H
#define NODECHECK_KLOG_KLOG_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nodecheck/klog/klog_events.h"

/* The kernel's longest record, with every byte escaped. The rest of a longer line is dropped. */
#define LOG_LINE_MAX 8192

/* Starts as {.events = ...}. */
struct log_text {
    struct log_events *events;
    int64_t lines;
    int64_t unreadable_line; /* the first with an Xid after an unknown prefix, or 0 */
    size_t unfinished;       /* bytes since the last line end */
    bool stamped;            /* whether any line so far had a prefix */
    size_t indent;           /* of the last such line */
    size_t length;
    char line[LOG_LINE_MAX];
    char message[LOG_LINE_MAX]; /* read once it is clear that no more lines belong to it */
};

void log_text_add(struct log_text *text, const char *bytes, size_t length);

/*
 * Reads a last line that has no line end, too. Returns its length if it made no event: it may be
 * half written, and worth reading again.
 */
size_t log_text_finish(struct log_text *text);

/* Says what a file that starts with these bytes is, if it is no text log. Otherwise NULL. */
const char *log_text_other_format(const char *bytes, size_t length);

#endif
