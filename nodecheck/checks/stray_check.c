/* Users' work outside Slurm. It is no fault of the node, so it never does more than warn. */
#include <inttypes.h>

#include "common/units.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/checks/node_check.h"

/* Shares of a core, over a stretch long enough to tell. The gap keeps a finding from flapping. */
#define BUSY_SHARE 0.5
#define STILL_BUSY_SHARE 0.05
#define STRETCH_LEAST_MS (10 * SECOND_MS)

static bool is_ignored(const char *list, const char *name)
{
    while (*(list += strspn(list, ", \t"))) {
        size_t length = strcspn(list, ", \t");
        size_t kept = length < PROCESS_NAME_MOST ? length : PROCESS_NAME_MOST;

        if (kept == strnlen(name, PROCESS_NAME_MOST) && strncmp(list, name, kept) == 0)
            return true;
        list += length;
    }
    return false;
}

/* Finds out whether it is busy: since the last run, or else over its whole life. */
static void measure(const struct check_context *context, const struct task *task,
                    struct task_history *history)
{
    const struct task_history *before = task_histories_find(&context->state->strays, task);
    const int64_t stretch_ms = before ? context->now_ms - before->since_ms : task->age_ms;
    const int64_t cpu_ms = task->progress - (before ? before->progress : 0);
    const double least_share = before && before->busy ? STILL_BUSY_SHARE : BUSY_SHARE;

    if (before && stretch_ms < STRETCH_LEAST_MS)
        *history = *before;
    else
        history->busy = (double)cpu_ms >= least_share * (double)stretch_ms;
    /* On a crowded node, even the busiest process gets only a small share. */
    history->busy |= task->running;
}

static void report(struct check_context *context, const struct task *task, bool on_gpu)
{
    const struct process_info process = check_process_info(context, task);
    char cause[CAUSE_MAX];
    char deed[96] = "holds a GPU outside any Slurm job";

    FIXED_PRINTF(cause, "pid %" PRId64 " outside Slurm", task->pid);
    if (!on_gpu)
        FIXED_PRINTF(deed, "is busy outside any Slurm job, after %s of CPU time",
                     units_duration_label(task->progress / SECOND_MS).text);
    findings_add(context->findings, check_name(CHECK_STRAY), VERDICT_WARN, cause, "%s %s",
                 process_label(&process).text, deed)
        ->process = process;
}

static void judge(struct check_context *context, const void *started)
{
    const struct task_scan *scan = check_task_scan(context, CHECK_STRAY);
    const struct node_config *config = context->config;
    struct task_histories seen = {0};
    size_t count = 0;

    (void)started;
    if (!scan)
        return;
    for (size_t i = 0; i < scan->strays.count; i++) {
        const struct task *task = &scan->strays.items[i];
        struct task_history *history = task_histories_add(&seen, task, context->now_ms);

        measure(context, task, history);

        bool on_gpu = task->holds_gpu && task->age_ms >= config->stray.gpu_ms;
        bool is_hot = history->busy && task->progress >= config->stray.cpu_ms;

        if ((on_gpu || is_hot) && !is_ignored(config->stray.ignore, task->name) &&
            count++ < PROCESSES_NAMED_MOST)
            report(context, task, on_gpu);
    }
    context->state->strays = seen;
    if (count == 0)
        findings_add(context->findings, check_name(CHECK_STRAY), VERDICT_OK, "",
                     "no user works outside Slurm");
    else if (count > PROCESSES_NAMED_MOST)
        findings_add(context->findings, check_name(CHECK_STRAY), VERDICT_WARN,
                     "many processes outside Slurm", "%zu processes work outside Slurm", count);
}

const struct node_check STRAY_CHECK = {check_start_task_scan, judge};
