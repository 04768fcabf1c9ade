#include "nodecheck/klog/klog_events.h"

#include <inttypes.h>

#include "common/ascii.h"
#include "nodecheck/base/fixed_string.h"

#define BUS_ID_LEAST (sizeof "0000:00:00" - 1)

/* Registers and other CPUs' messages come between the frames. This many mean that it is over. */
#define TRACE_OTHER_MESSAGES_MOST 60

#define CAUSE_UVM "fatal UVM error"
#define CAUSE_HEARTBEAT "GSP heartbeat lost"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

struct bus_id {
    char text[16];
};

static bool is_same(const struct klog_event *a, const struct klog_event *b)
{
    /* Tasks in the driver are told apart, so that each can be looked for among the living. */
    return a->verdict == b->verdict && strcmp(a->cause, b->cause) == 0 &&
           strcmp(a->host, b->host) == 0 &&
           (a->verdict != VERDICT_DRAIN || a->process.tid == b->process.tid);
}

static int weight(const struct klog_event *event)
{
    return (int)event->verdict + event->fatal;
}

static void add(struct klog_events *events, struct klog_event *event)
{
    struct klog_event *slot = &events->items[0];

    FIXED_PRINTF(event->host, "%s", events->host);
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

    struct klog_event event = {.verdict = xid_verdict(code, message, &events->rules->xids)};

    event.fatal = event.verdict == VERDICT_DRAIN;
    FIXED_PRINTF(event.cause, "Xid %" PRId64 " on GPU %s", code, gpu.text);
    FIXED_PRINTF(event.message, "%s, %s: %.200s", event.cause, xid_meaning(code),
                 ascii_skip_space(message));
    add(events, &event);
}

/* What drains here stays broken. */
static void add_fault(struct klog_events *events, enum verdict verdict, const char *cause,
                      const char *message)
{
    struct klog_event event = {.verdict = verdict, .fatal = verdict == VERDICT_DRAIN};

    FIXED_PRINTF(event.cause, "%s", cause);
    FIXED_PRINTF(event.message, "%s: %.200s", cause, message);
    add(events, &event);
}

/* "nvidia-nvswitch2: SXid (PCI:0000:8a:00.0): 20034, Fatal, ...". Further lines give its data. */
static void read_sxid(struct klog_events *events, const char *message)
{
    const char *cursor = message + strlen("nvidia-nvswitch");
    char cause[CAUSE_MAX];
    struct bus_id id;
    int64_t code;

    if (!string_number(&cursor, NULL) || !string_skip(&cursor, ": SXid (PCI:") ||
        !read_bus_id(&cursor, &id) || !string_skip(&cursor, "): ") ||
        !string_number(&cursor, &code) || !string_skip(&cursor, ", "))
        return;
    FIXED_PRINTF(cause, "SXid %" PRId64 " on NVSwitch %s", code, id.text);
    if (ascii_starts_with(cursor, "fatal"))
        add_fault(events, VERDICT_DRAIN, cause, cursor);
    else if (ascii_starts_with(cursor, "non-fatal") || ascii_starts_with(cursor, "nonfatal"))
        add_fault(events, VERDICT_WARN, cause, cursor);
}

/* Each starts what follows "NVRM: ", the GPU, and the name of the driver's function. */
static const struct {
    const char *start; /* in lower case */
    const char *part;  /* that must come later */
    enum verdict verdict;
    bool names_gpu;
    const char *cause;
} DRIVER_FAULTS[] = {
    {"gpu has fallen off the bus", "", VERDICT_DRAIN, true, "fell off the bus"},
    {"has fallen off the bus", "", VERDICT_DRAIN, true, "fell off the bus"},
    {"fallen off the bus", "", VERDICT_DRAIN, true, "fell off the bus"},
    {"rminitadapter failed", "", VERDICT_DRAIN, true, "failed to start"},
    {"rm_init_adapter failed", "", VERDICT_DRAIN, true, "failed to start"},
    {"failed to update rx detect link mask", "", VERDICT_DRAIN, false, "NVLink failed"},
    {"getting peer", "postRxDetLinkMask failed", VERDICT_DRAIN, false, "NVLink failed"},
    {"uvm encountered global fatal error", "", VERDICT_DRAIN, false, CAUSE_UVM},
    {"heartbeat timed out", "", VERDICT_WARN, false, CAUSE_HEARTBEAT},
    {"gsp rm heartbeat timed out", "", VERDICT_WARN, false, CAUSE_HEARTBEAT},
    {"libos heartbeat timed out", "", VERDICT_WARN, false, CAUSE_HEARTBEAT},
};

/* The driver names the GPU in the same message, or in one just before. */
static void read_driver_message(struct klog_events *events, const char *message)
{
    const char *cursor = message + strlen("NVRM: ");
    const char *rest = cursor;
    const bool long_form = string_skip(&rest, "The NVIDIA GPU ");
    char cause[CAUSE_MAX];
    struct bus_id gpu;

    if ((long_form || string_skip(&rest, "GPU at ") || string_skip(&rest, "GPU ")) &&
        read_bus_id(&rest, &gpu)) {
        FIXED_PRINTF(events->last_gpu, "%s", gpu.text);
        cursor = long_form && strstr(rest, "fallen off the bus") ? "fallen off the bus" : rest;
    } else if (string_starts_with(cursor, "GPU") && ascii_is_digit(cursor[strlen("GPU")])) {
        cursor += strspn(cursor, NAME_CHARACTERS);
    }
    cursor += strspn(cursor, ": ");
    rest = cursor + strspn(cursor, NAME_CHARACTERS);
    if (string_skip(&rest, ": "))
        cursor = rest;
    for (size_t i = 0; i < COUNT_OF(DRIVER_FAULTS); i++) {
        if (!ascii_starts_with(cursor, DRIVER_FAULTS[i].start) ||
            !strstr(cursor, DRIVER_FAULTS[i].part))
            continue;
        FIXED_PRINTF(cause, "%s", DRIVER_FAULTS[i].names_gpu ? "GPU" : "");
        if (DRIVER_FAULTS[i].names_gpu && *events->last_gpu)
            fixed_append(cause, sizeof cause, " ", events->last_gpu);
        fixed_append(cause, sizeof cause, " ", DRIVER_FAULTS[i].cause);
        add_fault(events, DRIVER_FAULTS[i].verdict, cause, message);
        return;
    }
}

static void read_uvm_message(struct klog_events *events, const char *message)
{
    if (strstr(message, "global fatal error"))
        add_fault(events, VERDICT_DRAIN, CAUSE_UVM, message);
}

/*
 * "XFS (nvme1n1): ... Shutting down filesystem." This only warns: the device may be a user's stick
 * or image, and the disk check drains for those that the node needs.
 */
static void read_filesystem_message(struct klog_events *events, const char *message)
{
    static const struct {
        const char *part;
        const char *fault;
    } faults[] = {
        {"shutting down filesystem", "shut down"},
        {"has been shut down", "shut down"},
        {"shut down requested", "shut down"},
        {"stopped filesystem", "shut down"},
        {"remounting filesystem read-only", "forced read-only"},
        {"has been set read-only", "forced read-only"},
        {"forced readonly", "forced read-only"},
        {"emergency read only", "forced read-only"},
    };
    const char *device = strchr(message, '(');
    char cause[CAUSE_MAX];

    if (!device)
        return;
    device++;
    string_skip(&device, "device ");
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (strcasestr(device, faults[i].part)) {
            FIXED_PRINTF(cause, "filesystem on %.*s %s", (int)strspn(device, NAME_CHARACTERS "-"),
                         device, faults[i].fault);
            add_fault(events, VERDICT_WARN, cause, message);
            return;
        }
    }
}

static void end_trace(struct klog_events *events)
{
    static const struct {
        const char *cause;
        const char *message;
    } words[] = {
        [TRACE_HUNG_TASK] = {"task hung", "a task hung"},
        [TRACE_LOCKUP] = {"CPU locked up", "a CPU locked up"},
        [TRACE_OOPS] = {"kernel oops", "the kernel had an oops"},
    };
    const struct klog_trace *trace = &events->trace;

    if (trace->kind == TRACE_NONE)
        return;

    /* Some of the driver's functions excuse a wait, but none excuses a crash. */
    const bool in_driver = trace->stack.place == PLACE_DRIVER ||
                           (trace->kind == TRACE_OOPS && strstr(trace->stack.where, " [nvidia]"));
    struct klog_event event = {
        .verdict = in_driver ? VERDICT_DRAIN : VERDICT_WARN,
        .fatal = in_driver && trace->kind == TRACE_OOPS,
        .process = trace->process,
    };

    FIXED_PRINTF(event.cause, "%s %s the NVIDIA driver", words[trace->kind].cause,
                 in_driver ? "in" : "outside");
    FIXED_PRINTF(event.process.stack, "%s", trace->stack.frames);
    FIXED_PRINTF(event.message, "%s%s", words[trace->kind].message,
                 in_driver ? " in the NVIDIA driver" : "");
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
    if (events->trace.kind != TRACE_NONE && !events->trace.stack.is_listing &&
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

/* One oops has several headers. */
static void read_oops(struct klog_events *events, const char *message)
{
    (void)message;
    if (events->trace.kind != TRACE_OOPS || events->trace.has_cpu_line ||
        events->trace.stack.is_listing)
        start_trace(events, TRACE_OOPS, &(struct process_info){0});
}

/* "Oops: 0000 [#1] PREEMPT SMP NOPTI", which without its flags is as short as a process name. */
static void read_oops_code(struct klog_events *events, const char *message)
{
    const char *cursor = message + strspn(message, "Oops: 0123456789abcdef");

    if (string_skip(&cursor, "[#") && string_number(&cursor, NULL) &&
        cursor - message >= (ptrdiff_t)strlen("Oops: 0000 [#1") &&
        (string_skip(&cursor, "] SMP") || string_skip(&cursor, "] PREEMPT")))
        read_oops(events, message);
}

/* A lockup or an oops has one such line. Any other starts another dump, such as an OOM kill's. */
static void read_cpu_line(struct klog_events *events, const char *message)
{
    if (!strstr(message, " PID: "))
        return;
    if (events->trace.kind == TRACE_HUNG_TASK || events->trace.has_cpu_line)
        end_trace(events);
    events->trace.has_cpu_line = true;
}

static void read_call_trace(struct klog_events *events, const char *message)
{
    (void)message;
    if (events->trace.stack.is_listing)
        end_trace(events);
    events->trace.stack.is_listing = true;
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
    {"NVRM: ", read_driver_message},
    {"nvidia-nvswitch", read_sxid},
    {"nvidia-uvm: uvm_global.c:", read_uvm_message},
    {"nvidia-uvm: Encountered ", read_uvm_message},
    {"XFS (", read_filesystem_message},
    {"EXT4-fs (", read_filesystem_message},
    {"EXT3-fs (", read_filesystem_message},
    {"BTRFS ", read_filesystem_message},
    {"BTRFS: ", read_filesystem_message},
    {"F2FS-fs (", read_filesystem_message},
    {"FAT-fs (", read_filesystem_message},
    {"bcachefs (", read_filesystem_message},
    {"BUG: kernel NULL pointer dereference", read_oops},
    {"BUG: unable to handle ", read_oops},
    {"Unable to handle kernel ", read_oops},
    {"Internal error: Oops", read_oops},
    {"general protection fault", read_oops},
    {"Oops: general protection fault", read_oops},
    {"invalid opcode: 0000", read_oops},
    {"Oops: invalid opcode", read_oops},
    {"divide error: 0000", read_oops},
    {"Oops: divide error", read_oops},
    {"Oops: ", read_oops_code},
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

/* Returns whether the site wants the message ignored. */
static bool match_site_patterns(struct klog_events *events, const char *message)
{
    const struct klog_rules *rules = events->rules;
    char cause[CAUSE_MAX];

    for (size_t i = 0; i < rules->pattern_count; i++)
        if (rules->patterns[i]->verdict == VERDICT_OK &&
            regexec(&rules->patterns[i]->regex, message, 0, NULL, 0) == 0)
            return true;
    for (size_t i = 0; i < rules->pattern_count; i++) {
        const struct klog_pattern *pattern = rules->patterns[i];

        if (pattern->verdict != VERDICT_OK && regexec(&pattern->regex, message, 0, NULL, 0) == 0) {
            FIXED_PRINTF(cause, "log %s matched", pattern->name);
            add_fault(events, pattern->verdict, cause, message);
        }
    }
    return false;
}

bool klog_events_read(struct klog_events *events, const char *message)
{
    message = ascii_skip_space(message);
    if (match_site_patterns(events, message))
        return true;
    /* "watchdog: CPU3: Watchdog detected hard LOCKUP" */
    for (const char *rest = message; string_skip(&rest, "watchdog: CPU") &&
                                     string_number(&rest, NULL) && string_skip(&rest, ": ");)
        message = rest;
    for (size_t i = 0; i < COUNT_OF(READERS); i++) {
        if (*message == *READERS[i].prefix && string_starts_with(message, READERS[i].prefix)) {
            READERS[i].read(events, message);
            return true;
        }
    }
    if (events->trace.kind != TRACE_NONE && !stack_add_line(&events->trace.stack, message) &&
        ++events->trace.other_messages > TRACE_OTHER_MESSAGES_MOST)
        end_trace(events);
    return false;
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

    struct node_finding *finding =
        findings_add(findings, check, event->verdict, event->cause, "%s%s%s%s", event->host,
                     *event->host ? ": " : "", event->message, repeats);

    finding->process = event->process;
    finding->momentary = true;
    return finding;
}
