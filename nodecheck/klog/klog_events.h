/*
 * The events in the kernel's messages. Every pattern starts where the message starts and is longer
 * than a process name, so no name or path that the kernel quotes can pass for an event.
 */
#ifndef NODECHECK_KLOG_KLOG_EVENTS_H
#define NODECHECK_KLOG_KLOG_EVENTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nodecheck/base/node_finding.h"
#include "nodecheck/kernel/kernel_stack.h"
#include "nodecheck/klog/xid.h"

#define KLOG_EVENTS_MAX 32

#define CAUSE_HUNG_IN_DRIVER "task hung in the NVIDIA driver"
#define CAUSE_HUNG_ELSEWHERE "task hung outside the NVIDIA driver"

struct klog_event {
    enum verdict verdict;
    bool fatal; /* a GPU stays broken; a task that hung may yet come back */
    int64_t count;
    char cause[CAUSE_MAX];
    char message[MESSAGE_MAX];
    struct process_info process;
};

enum trace_kind {
    TRACE_NONE,
    TRACE_HUNG_TASK,
    TRACE_LOCKUP,
};

/* A report that spans many messages, while it is being read. */
struct klog_trace {
    enum trace_kind kind;
    bool has_cpu_line;
    bool has_call_trace;
    int other_messages;
    struct process_info process;
    struct kernel_stack stack;
};

/* Starts as {.overrides = ...}. Equal events are counted; a full list gives up its mildest. */
struct klog_events {
    const struct xid_overrides *overrides;
    bool only_last_boot;
    int64_t total; /* including those that were given up */
    struct klog_trace trace;
    char last_gpu[16];
    size_t count;
    struct klog_event items[KLOG_EVENTS_MAX];
};

/* One whole message, which may have several lines. */
void klog_events_read(struct klog_events *events, const char *message);

/* After the last message. */
void klog_events_finish(struct klog_events *events);

/* Whether the text has a whole Xid message anywhere in it. */
bool klog_events_mentions_xid(const char *text);

/* Adds the event as a finding of that check. */
struct node_finding *klog_event_report(const struct klog_event *event, const char *check,
                                       struct node_findings *findings);

#endif
