/*
 * The events in the kernel's messages. Every pattern of ours starts where the message starts and is
 * longer than a process name, so no name or path that the kernel quotes can pass for an event.
 */
#ifndef NODECHECK_KLOG_KLOG_EVENTS_H
#define NODECHECK_KLOG_KLOG_EVENTS_H

#include <regex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nodecheck/base/node_finding.h"
#include "nodecheck/kernel/kernel_stack.h"
#include "nodecheck/klog/xid.h"

#define KLOG_EVENTS_MAX 32
#define KLOG_HOST_MAX 64
#define KLOG_PATTERNS_MAX 64

#define CAUSE_HUNG_IN_DRIVER "task hung in the NVIDIA driver"
#define CAUSE_HUNG_ELSEWHERE "task hung outside the NVIDIA driver"

struct klog_event {
    enum verdict verdict;
    bool fatal; /* a GPU stays broken; a task that hung may yet come back */
    int64_t count;
    char cause[CAUSE_MAX];
    char message[MESSAGE_MAX];
    struct process_info process;
    char host[KLOG_HOST_MAX];
};

enum trace_kind {
    TRACE_NONE,
    TRACE_HUNG_TASK,
    TRACE_LOCKUP,
    TRACE_OOPS,
};

/* A report that spans many messages, while it is being read. */
struct klog_trace {
    enum trace_kind kind;
    bool has_cpu_line;
    int other_messages;
    struct process_info process;
    struct kernel_stack stack;
};

/* A [log NAME] section. */
struct klog_pattern {
    const char *name;
    regex_t regex;
    enum verdict verdict; /* ok hides the message from every other pattern, ours too */
};

/* What a site adds to the built-in patterns. Starts as {0}. */
struct klog_rules {
    struct xid_overrides xids;
    size_t pattern_count;
    const struct klog_pattern *patterns[KLOG_PATTERNS_MAX];
};

/* Starts as {.rules = ...}. Equal events are counted; a full list gives up its mildest. */
struct klog_events {
    const struct klog_rules *rules;
    bool only_last_boot;
    int64_t total;            /* including those that were given up */
    char host[KLOG_HOST_MAX]; /* of the messages being read, in a log of several; or "" */
    struct klog_trace trace;
    char last_gpu[16];
    size_t count;
    struct klog_event items[KLOG_EVENTS_MAX];
};

/* One whole message, which may have several lines. Returns whether only a kernel would say that. */
bool klog_events_read(struct klog_events *events, const char *message);

/* After the last message of a host. */
void klog_events_finish(struct klog_events *events);

/* Whether the text has a whole Xid message anywhere in it. */
bool klog_events_mentions_xid(const char *text);

/* Adds the event as a finding of that check. */
struct node_finding *klog_event_report(const struct klog_event *event, const char *check,
                                       struct node_findings *findings);

#endif
