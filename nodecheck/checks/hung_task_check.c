/* Threads that have made no progress in the kernel, or have not died, for a set time. */
#include <inttypes.h>

#include "common/units.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/checks/node_check.h"

#define CAUSE_UNKILLABLE "unkillable task on a GPU"

static const char *cause_of(const struct task *task)
{
    if (!task_blames_gpu(task))
        return CAUSE_HUNG_ELSEWHERE;
    return task->stack.place == PLACE_DRIVER ? CAUSE_HUNG_IN_DRIVER : CAUSE_UNKILLABLE;
}

static void time_wait(const struct check_context *context, const struct task *task,
                      struct task_history *history)
{
    const struct task_history *before = task_histories_find(&context->state->blocked, task);

    /* A dying thread may run and run: only its end is progress. The signal wakes a hung one. */
    if (before && before->since_ms <= context->now_ms &&
        (before->progress == task->progress ||
         (task->dying && (before->dying || before->overdue)))) {
        history->since_ms = before->since_ms;
        history->overdue = before->overdue;
    }
    /* Losing the state must not pass for a recovery. */
    if (!context->remembers && check_drained_for(context, cause_of(task)))
        history->overdue = true;
    history->overdue |= context->now_ms - history->since_ms >= context->config->hung_after_ms;
}

static void report(struct check_context *context, const struct task *task,
                   const struct task_history *history, enum verdict verdict)
{
    const struct process_info process = check_process_info(context, task);
    const int64_t seconds = (context->now_ms - history->since_ms) / SECOND_MS;
    struct node_finding *finding =
        findings_add(context->findings, check_name(CHECK_HUNG_TASK), verdict, cause_of(task),
                     "%s has been %s for at least %s %s", process_label(&process).text,
                     task->dying ? "unkillable" : "hung", units_duration_label(seconds).text,
                     task_location(task).text);

    finding->process = process;
    finding->needs_reboot = true;
}

/* One thread stands for its process. Returns how many processes there are. */
static size_t report_all(struct check_context *context, const struct task_list *blocked,
                         enum verdict verdict)
{
    const struct task_history *histories = context->state->blocked.items;
    int64_t last_pid = 0;
    size_t count = 0;

    for (size_t i = 0; i < blocked->count; i++) {
        const struct task *task = &blocked->items[i];

        if (!histories[i].overdue || task_blames_gpu(task) != (verdict == VERDICT_DRAIN) ||
            task->pid == last_pid)
            continue;
        last_pid = task->pid;
        if (count++ < PROCESSES_NAMED_MOST)
            report(context, task, &histories[i], verdict);
    }
    return count;
}

static void judge(struct check_context *context, const void *started)
{
    const struct task_scan *scan = check_task_scan(context, CHECK_HUNG_TASK);
    struct task_histories seen = {0};

    (void)started;
    if (!scan)
        return;
    for (size_t i = 0; i < scan->blocked.count; i++) {
        const struct task *task = &scan->blocked.items[i];

        time_wait(context, task, task_histories_add(&seen, task, context->now_ms));
    }
    context->state->blocked = seen;

    size_t hung = report_all(context, &scan->blocked, VERDICT_DRAIN);

    hung += report_all(context, &scan->blocked, VERDICT_WARN);
    if (hung == 0)
        findings_add(context->findings, check_name(CHECK_HUNG_TASK), VERDICT_OK, "",
                     "none of %" PRId64 " threads is hung", scan->threads);
    else if (hung > PROCESSES_NAMED_MOST)
        findings_add(context->findings, check_name(CHECK_HUNG_TASK), VERDICT_WARN,
                     "many hung processes", "at least %zu processes are hung", hung);
}

const struct node_check HUNG_TASK_CHECK = {check_start_task_scan, judge};
