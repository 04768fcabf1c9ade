/* What the kernel has logged since the last run. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/checks/node_check.h"
#include "nodecheck/state/hold.h"

static int read_log(const void *input, void *result, struct problem *problem)
{
    const struct check_context *context = input;
    const char *path = context->config->kernel_log;
    struct klog_reading *reading = result;
    int fd = open(path, O_RDONLY);

    if (fd < 0)
        return problem_set_errno(problem, "cannot read %s", path);
    reading->cursor = context->state->cursor;
    reading->events.rules = &context->config->klog;
    reading->events.only_last_boot = true;

    const int status = klog_source_read(fd, path, reading, problem);

    close(fd);
    return status;
}

static const void *start(struct check_context *context)
{
    check_start_task_scan(context);
    return workers_add(context->workers, IN_SHARED_PROCESS, "the reader of the kernel log",
                       read_log, context, sizeof(struct klog_reading));
}

static const struct task_list *blocked_tasks(const struct check_context *context)
{
    const struct task_scan *scan = context->scan_worker->result;

    return context->scan_worker->state == WORKER_DONE ? &scan->blocked : NULL;
}

static const struct task *find_blocked(const struct check_context *context, int64_t tid)
{
    const struct task_list *blocked = blocked_tasks(context);

    for (size_t i = 0; blocked && i < blocked->count; i++)
        if (blocked->items[i].tid == tid)
            return &blocked->items[i];
    return NULL;
}

/* The log tells of a hang once. It counts for as long as that task stays in the driver. */
static void follow_logged_tasks(struct check_context *context)
{
    const struct task_list *blocked = blocked_tasks(context);
    struct task_histories remaining = {0};

    if (!blocked || context->state->logged.count == 0)
        return;
    for (size_t i = 0; i < blocked->count; i++) {
        const struct task *task = &blocked->items[i];
        const struct task_history *logged = task_histories_find(&context->state->logged, task);

        if (logged && (task->dying || task->progress == logged->progress))
            task_histories_add(&remaining, task, logged->since_ms);
    }
    context->state->logged = remaining;
    if (remaining.count > 0)
        findings_add(context->findings, check_name(CHECK_KERNEL_LOG), VERDICT_DRAIN,
                     CAUSE_HUNG_IN_DRIVER,
                     "pid %" PRId64 ", which the log showed hung in the NVIDIA driver, still is",
                     remaining.items[0].tid);
}

static void judge_event(struct check_context *context, struct klog_event event)
{
    if (event.fatal) {
        hold_add(context->state, CHECK_KERNEL_LOG, event.cause, event.message);
        return;
    }

    const struct task *task =
        event.verdict == VERDICT_DRAIN ? find_blocked(context, event.process.tid) : NULL;

    /* The task scan sees the task's siblings too, one of which may be the cause. */
    if (task && task->stack.place == PLACE_ELSEWHERE) {
        event.verdict = VERDICT_WARN;
        FIXED_PRINTF(event.cause, CAUSE_HUNG_ELSEWHERE);
        FIXED_PRINTF(event.message, "%s hung %s", process_label(&event.process).text,
                     task_location(task).text);
    } else if (task && !task_histories_find(&context->state->logged, task)) {
        task_histories_add(&context->state->logged, task, context->now_ms);
    }
    klog_event_report(&event, check_name(CHECK_KERNEL_LOG), context->findings);
}

static void judge_reading(struct check_context *context, const struct klog_reading *reading)
{
    context->state->cursor = reading->cursor;
    for (size_t i = 0; i < reading->events.count; i++)
        judge_event(context, reading->events.items[i]);
    if (reading->lost > 0)
        findings_add(context->findings, check_name(CHECK_KERNEL_LOG), VERDICT_WARN,
                     "kernel messages lost",
                     "a flood overwrote %" PRId64 " messages before they were read", reading->lost)
            ->momentary = true;
    if (reading->unreadable_line)
        findings_add(context->findings, check_name(CHECK_KERNEL_LOG), VERDICT_WARN,
                     "unknown log format", "%s has an Xid on a line that is in no known format",
                     context->config->kernel_log)
            ->momentary = true;
}

static void judge(struct check_context *context, const void *started)
{
    const struct worker *worker = started;
    const struct klog_reading *reading = worker->result;
    const size_t findings_before = context->findings->count;

    follow_logged_tasks(context);
    if (worker->state == WORKER_DONE)
        judge_reading(context, reading);
    else
        check_report_unknown(context, CHECK_KERNEL_LOG, worker);
    holds_report(context->state, CHECK_KERNEL_LOG, context->config->modes[CHECK_KERNEL_LOG],
                 context->findings);
    if (context->findings->count == findings_before)
        findings_add(context->findings, check_name(CHECK_KERNEL_LOG), VERDICT_OK, "",
                     "nothing of note in %" PRId64 " new messages", reading->messages);
}

const struct node_check KERNEL_LOG_CHECK = {start, judge};
