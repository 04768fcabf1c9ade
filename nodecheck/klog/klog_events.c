#include "nodecheck/klog/klog_events.h"

#include <inttypes.h>

#include "common/ascii.h"
#include "nodecheck/base/fixed_string.h"

#define BUS_ID_LEAST (sizeof "0000:00:00" - 1)

/* Registers and other CPUs' messages come between the frames. This many mean that it is over. */
#define TRACE_OTHER_MESSAGES_MOST 60

struct bus_id {
    char text[16];
};

static bool is_same(const struct klog_event *a, const struct klog_event *b)
{
    /* Tasks in the driver are told apart, so that each can be looked for among the living. */
    return a->verdict == b->verdict && strcmp(a->cause, b->cause) == 0 &&
           (a->verdict != VERDICT_DRAIN || a->process.tid == b->process.tid);
}

static int weight(const struct klog_event *event)
{
    return (int)event->verdict + event->fatal;
}

static void add(struct klog_events *events, const struct klog_event *event)
{
    struct klog_event *slot = &events->items[0];

    events->total++;
    for (size_t i = 0; i < events->count; i++) {
        if (is_same(&events->items[i], event)) {
            events->items[i].count++;
            return;
        }
        if (weight(&events->items[i]) < weight(slot))
            slot = &events->items[i];
    }
    if (events->count < KLOG_EVENTS_MAX)
        slot = &events->items[events->count++];
    else if (weight(slot) >= weight(event))
        return;
    *slot = *event;
    slot->count = 1;
}

/* Xid lines leave out the function of "0000:3b:00.0", so all do. */
static bool read_bus_id(const char **cursor, struct bus_id *id)
{
    size_t length = strspn(*cursor, "0123456789abcdefABCDEF:");

    if (length > 0 && (*cursor)[length - 1] == ':')
        length--;
    if (length < BUS_ID_LEAST || length >= sizeof id->text)
        return false;
    FIXED_PRINTF(id->text, "%.*s", (int)length, *cursor);
    *cursor += length;
    if (string_skip(cursor, "."))
        string_number(cursor, NULL);
    return true;
}

/* "NVRM: Xid (PCI:0000:41:00): 79, ", with "GPU-I:01" after the address under MIG. */
static bool read_xid_header(const char **cursor, struct bus_id *gpu, int64_t *code)
{
    if (!string_skip(cursor, "NVRM: Xid ("))
        return false;
    string_skip(cursor, "PCI:");
    if (!read_bus_id(cursor, gpu))
        return false;
    *cursor += strspn(*cursor, " GPUCI-:0123456789");
    return string_skip(cursor, "): ") && string_number(cursor, code) && string_skip(cursor, ",");
}

static void read_xid(struct klog_events *events, const char *message)
{
    struct bus_id gpu;
    int64_t code;

    if (!read_xid_header(&message, &gpu, &code))
        return;

    struct klog_event event = {.verdict = xid_verdict(code, message, events->overrides)};

    event.fatal = event.verdict == VERDICT_DRAIN;
    FIXED_PRINTF(event.cause, "Xid %" PRId64 " on GPU %s", code, gpu.text);
    FIXED_PRINTF(event.message, "%s, %s: %.200s", event.cause, xid_meaning(code),
                 ascii_skip_space(message));
    add(events, &event);
}

static void add_gpu_failure(struct klog_events *events, const char *what, const char *message)
{
    struct klog_event event = {.verdict = VERDICT_DRAIN, .fatal = true};

    FIXED_PRINTF(event.cause, "GPU %s%s%s", events->last_gpu, *events->last_gpu ? " " : "", what);
    FIXED_PRINTF(event.message, "%s: %.200s", event.cause, message);
    add(events, &event);
}

/* The driver names the GPU in the same message, or in one just before. */
static void read_gpu_failure(struct klog_events *events, const char *message)
{
    static const char *const off_the_bus[] = {"GPU has fallen off the bus",
                                              "has fallen off the bus", "fallen off the bus", NULL};
    static const char *const no_start[] = {"RmInitAdapter failed", "rm_init_adapter failed", NULL};
    const char *cursor = message + strlen("NVRM: ");
    bool long_form = string_skip(&cursor, "The NVIDIA GPU ");
    struct bus_id gpu;

    if ((long_form || string_skip(&cursor, "GPU at ") || string_skip(&cursor, "GPU ")) &&
        read_bus_id(&cursor, &gpu))
        FIXED_PRINTF(events->last_gpu, "%s", gpu.text);
    else
        long_form = false;
    cursor += strspn(cursor, ": ");
    if (string_starts_with_any(cursor, off_the_bus) ||
        (long_form && strstr(cursor, "fallen off the bus")))
        add_gpu_failure(events, "fell off the bus", message);
    else if (string_starts_with_any(cursor, no_start))
        add_gpu_failure(events, "failed to start", message);
}

static void end_trace(struct klog_events *events)
{
    const struct klog_trace *trace = &events->trace;

    if (trace->kind == TRACE_NONE)
        return;

    bool in_driver = trace->stack.place == PLACE_DRIVER;
    struct klog_event event = {
        .verdict = in_driver ? VERDICT_DRAIN : VERDICT_WARN,
        .process = trace->process,
    };

    if (trace->kind == TRACE_HUNG_TASK)
        FIXED_PRINTF(event.cause, "%s", in_driver ? CAUSE_HUNG_IN_DRIVER : CAUSE_HUNG_ELSEWHERE);
    else
        FIXED_PRINTF(event.cause, "CPU locked up %s the NVIDIA driver",
                     in_driver ? "in" : "outside");
    FIXED_PRINTF(event.process.stack, "%s", trace->stack.frames);
    FIXED_PRINTF(event.message, "%s",
                 trace->kind == TRACE_LOCKUP ? "a CPU locked up" : "a task hung");
    if (in_driver)
        fixed_append(event.message, sizeof event.message, " ", "in the NVIDIA driver");
    if (*trace->stack.where)
        fixed_append(event.message, sizeof event.message, " at ", trace->stack.where);
    if (trace->process.pid)
        fixed_append(event.message, sizeof event.message, ": ", process_label(&event.process).text);
    add(events, &event);
    events->trace.kind = TRACE_NONE;
}

static void start_trace(struct klog_events *events, enum trace_kind kind,
                        const struct process_info *process)
{
    end_trace(events);
    events->trace = (struct klog_trace){.kind = kind, .process = *process};
}

/* Reads "NAME:PID" from the right, as the name may have colons of its own. */
static bool read_name_and_pid(const char *start, const char *end, struct process_info *process)
{
    const char *colon = end && end > start ? memrchr(start, ':', end - start) : NULL;
    const char *number = colon ? colon + 1 : "";

    if (!string_number(&number, &process->pid) || number != end)
        return false;
    process->tid = process->pid;
    FIXED_PRINTF(process->name, "%.*s", (int)(colon - start), start);
    return true;
}

/* "INFO: task mdrun:40211 blocked for more than 120 seconds." */
static void read_hung_task(struct klog_events *events, const char *message)
{
    const char *end = string_find_last(message, " blocked ");
    struct process_info process = {0};

    if (read_name_and_pid(message + strlen("INFO: task "), end, &process) &&
        strstr(end, " for more than "))
        start_trace(events, TRACE_HUNG_TASK, &process);
}

/* "task:python3 state:D stack:0 pid:7710 ppid:7702", which also follows the line above. */
static void read_task_state(struct klog_events *events, const char *message)
{
    const char *name = message + strlen("task:");
    const char *state = string_find_last(name, " state:");
    const char *pid = state ? strstr(state, " pid:") : NULL;
    struct process_info process = {0};

    if (!pid || !strstr(pid, " ppid:"))
        return;
    pid = ascii_skip_space(pid + strlen(" pid:"));
    if (!string_number(&pid, &process.pid))
        return;
    if (events->trace.kind != TRACE_NONE && !events->trace.has_call_trace &&
        (events->trace.kind == TRACE_LOCKUP || events->trace.process.pid == process.pid))
        return;
    end_trace(events);
    if (!string_starts_with(state, " state:D "))
        return;
    while (state > name && state[-1] == ' ')
        state--;
    process.tid = process.pid;
    FIXED_PRINTF(process.name, "%.*s", (int)(state - name), name);
    start_trace(events, TRACE_HUNG_TASK, &process);
}

/* "watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [python3:7710]" */
static void read_lockup(struct klog_events *events, const char *message)
{
    const char *task = strstr(message, "! [");
    struct process_info process = {0};

    if (task)
        read_name_and_pid(task + strlen("! ["), strrchr(task, ']'), &process);
    start_trace(events, TRACE_LOCKUP, &process);
}

/* A lockup has one such line. Any other starts the dump of something else, such as an OOM kill. */
static void read_cpu_line(struct klog_events *events, const char *message)
{
    if (!strstr(message, " PID: "))
        return;
    if (events->trace.kind != TRACE_LOCKUP || events->trace.has_cpu_line)
        end_trace(events);
    events->trace.has_cpu_line = true;
}

static void read_call_trace(struct klog_events *events, const char *message)
{
    (void)message;
    if (events->trace.has_call_trace)
        end_trace(events);
    events->trace.has_call_trace = true;
}

static void read_trace_end(struct klog_events *events, const char *message)
{
    (void)message;
    end_trace(events);
}

/* "Linux version 6.1.0-18-amd64 (builder@host)": a log file outlives a reboot. */
static void read_boot(struct klog_events *events, const char *message)
{
    message += strlen("Linux version ");
    if (!string_number(&message, NULL) || !string_skip(&message, "."))
        return;
    end_trace(events);
    if (events->only_last_boot)
        events->count = 0;
}

static const struct {
    const char *prefix;
    void (*read)(struct klog_events *events, const char *message);
} READERS[] = {
    {"NVRM: Xid ", read_xid},
    {"NVRM: ", read_gpu_failure},
    {"INFO: task ", read_hung_task},
    {"task:", read_task_state},
    {"BUG: soft lockup - ", read_lockup},
    {"watchdog: BUG: soft lockup - ", read_lockup},
    {"NMI watchdog: BUG: soft lockup - ", read_lockup},
    {"Watchdog detected hard LOCKUP", read_lockup},
    {"watchdog: Watchdog detected hard LOCKUP", read_lockup},
    {"NMI watchdog: Watchdog detected hard LOCKUP", read_lockup},
    {"rcu: INFO: rcu_sched self-detected stall", read_lockup},
    {"rcu: INFO: rcu_preempt self-detected stall", read_lockup},
    {"INFO: rcu_sched self-detected stall", read_lockup},
    {"CPU: ", read_cpu_line},
    {"Call Trace:", read_call_trace},
    {"Call trace:", read_call_trace},
    {"</TASK>", read_trace_end},
    {"---[ end trace", read_trace_end},
    {"Linux version ", read_boot},
};

void klog_events_read(struct klog_events *events, const char *message)
{
    message = ascii_skip_space(message);
    /* "watchdog: CPU3: Watchdog detected hard LOCKUP" */
    for (const char *rest = message; string_skip(&rest, "watchdog: CPU") &&
                                     string_number(&rest, NULL) && string_skip(&rest, ": ");)
        message = rest;
    for (size_t i = 0; i < COUNT_OF(READERS); i++) {
        if (*message == *READERS[i].prefix && string_starts_with(message, READERS[i].prefix)) {
            READERS[i].read(events, message);
            return;
        }
    }
    if (events->trace.kind != TRACE_NONE && !stack_add_line(&events->trace.stack, message) &&
        ++events->trace.other_messages > TRACE_OTHER_MESSAGES_MOST)
        end_trace(events);
}

void klog_events_finish(struct klog_events *events)
{
    end_trace(events);
}

bool klog_events_mentions_xid(const char *text)
{
    const char *cursor = strstr(text, "NVRM: Xid (");
    struct bus_id gpu;

    return cursor && read_xid_header(&cursor, &gpu, NULL);
}

struct node_finding *klog_event_report(const struct klog_event *event, const char *check,
                                       struct node_findings *findings)
{
    char repeats[32] = "";

    if (event->count > 1)
        FIXED_PRINTF(repeats, " (%" PRId64 " times)", event->count);

    struct node_finding *finding = findings_add(findings, check, event->verdict, event->cause,
                                                "%s%s", event->message, repeats);

    finding->process = event->process;
    finding->momentary = true;
    return finding;
}
