/* Slurm's own drain, "Kill task failed": what caused it, and whether that is over. */
#include <inttypes.h>
#include <unistd.h>

#include "common/units.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/checks/node_check.h"
#include "nodecheck/state/hold.h"

/* Slurm drains the node just after its UnkillableStepProgram. If not, the evidence is dropped. */
#define EVIDENCE_WAITS_MS (10 * MINUTE * SECOND_MS)

/* 0 for a task that is no reason to keep the node drained. */
static int likelihood(const struct task *task, const struct process_info *known, int64_t job)
{
    /* Each outweighs all those after it together. */
    const bool signs[] = {
        task->tid == known->tid,         job && task->job.id == job,
        task->dying && task->job.in_job, task->dying,
        task_blames_gpu(task),
    };
    int weight = 0;

    /* Our own abandoned workers are unkillable too, but no job's doing. */
    if (strcmp(task->name, "nodecheck") == 0 && task->uid == geteuid() && !task->job.in_job)
        return 0;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        weight = weight * 2 + signs[i];
    return weight;
}

static const struct task *find_stuck(const struct task_scan *scan, const struct process_info *known,
                                     int64_t job)
{
    const struct task *likeliest = NULL;
    int most = 0;

    for (size_t i = 0; i < scan->blocked.count; i++) {
        int weight = likelihood(&scan->blocked.items[i], known, job);

        if (weight > most) {
            most = weight;
            likeliest = &scan->blocked.items[i];
        }
    }
    return likeliest;
}

/* Other jobs run on, and their tasks pass through the driver. Slurm has not tried to kill those. */
static bool was_killed(const struct task *task, int64_t job)
{
    return task->dying || (job && task->job.id == job);
}

static void keep_evidence(struct check_context *context, const struct task *task)
{
    struct kill_failure *kill_failure = &context->state->kill_failure;

    kill_failure->process = check_process_info(context, task);
    kill_failure->evidence_ms = context->now_ms;
    FIXED_PRINTF(kill_failure->where, "%s", task_location(task).text);
}

static struct node_finding *report_evidence(struct check_context *context, enum verdict verdict,
                                            const char *tense)
{
    const struct kill_failure *kill_failure = &context->state->kill_failure;
    struct node_finding *finding =
        findings_add(context->findings, check_name(CHECK_KILL_TASK), verdict, CAUSE_KILL_TASK,
                     "Slurm could not kill %s, which %s %s",
                     process_label(&kill_failure->process).text, tense, kill_failure->where);

    finding->process = kill_failure->process;
    return finding;
}

void kill_task_record(struct check_context *context, int64_t job)
{
    const struct task_scan *scan = check_task_scan(context, CHECK_KILL_TASK);
    const struct task *stuck = scan ? find_stuck(scan, &(struct process_info){0}, job) : NULL;
    struct process_info *process = &context->state->kill_failure.process;

    if (stuck && was_killed(stuck, job)) {
        keep_evidence(context, stuck);
        process->job = process->job ? process->job : job;
        report_evidence(context, VERDICT_WARN, "is stuck");
    } else if (scan) {
        findings_add(context->findings, check_name(CHECK_KILL_TASK), VERDICT_WARN, CAUSE_KILL_TASK,
                     "Slurm could not kill job %" PRId64 ", but no task is stuck", job);
    }
}

static void count_failure(struct check_context *context)
{
    const struct node_config *config = context->config;
    struct drain_times *history = &context->state->kill_failure.history;
    struct drain_times recent = {1, {{context->now_ms}}};
    char cause[CAUSE_MAX];
    char message[MESSAGE_MAX];

    for (size_t i = 0; i < history->count && recent.count < REPEATS_MOST; i++)
        if (context->now_ms - history->items[i].at_ms <= config->kill_within_ms)
            recent.items[recent.count++] = history->items[i];
    *history = recent;
    if ((int64_t)recent.count < config->kill_repeats)
        return;
    FIXED_PRINTF(cause, CAUSE_KILL_TASK " %zu times", recent.count);
    FIXED_PRINTF(message, "%s within %s, so it is likely to happen again", cause,
                 units_duration_label(config->kill_within_ms / SECOND_MS).text);
    hold_add(context->state, CHECK_KILL_TASK, cause, message);
    history->count = 0;
}

/* Each step of a job drains the node anew, so a drain is only new once the last task is gone. */
static void notice_drain(struct check_context *context, const struct task *stuck)
{
    struct kill_failure *kill_failure = &context->state->kill_failure;
    const struct node_record *node = &context->node;

    if (node->drained && reason_is_kill_task(&node->reason)) {
        bool same_task = stuck && stuck->tid == kill_failure->process.tid;

        if (!kill_failure->open || (node->reason_time != kill_failure->reason_time && !same_task))
            count_failure(context);
        kill_failure->reason_time = node->reason_time;
        kill_failure->open = true;
    }
    kill_failure->open |= check_drained_for(context, CAUSE_KILL_TASK);
    if (!kill_failure->open && context->now_ms - kill_failure->evidence_ms > EVIDENCE_WAITS_MS)
        *kill_failure = (struct kill_failure){.history = kill_failure->history};
}

static void report_failure(struct check_context *context, const struct task *stuck)
{
    const struct kill_failure *kill_failure = &context->state->kill_failure;

    /* A task that was merely caught while it exited must not replace the evidence. */
    if (stuck && !kill_failure->process.tid && was_killed(stuck, kill_failure->process.job))
        keep_evidence(context, stuck);
    if (stuck && stuck->tid == kill_failure->process.tid) {
        report_evidence(context, VERDICT_DRAIN, "is still stuck")->needs_reboot =
            task_blames_gpu(stuck);
    } else if (stuck) {
        const struct process_info other = check_process_info(context, stuck);

        findings_add(context->findings, check_name(CHECK_KILL_TASK), VERDICT_DRAIN, CAUSE_KILL_TASK,
                     "Slurm could not kill a task, and %s is %s %s", process_label(&other).text,
                     stuck->dying ? "stuck" : "waiting", task_location(stuck).text)
            ->process = other;
    } else if (kill_failure->process.tid) {
        report_evidence(context, VERDICT_WARN, "has ended since; it was stuck");
    } else {
        findings_add(context->findings, check_name(CHECK_KILL_TASK), VERDICT_WARN, CAUSE_KILL_TASK,
                     "Slurm could not kill a task, which ended before it was seen");
    }
}

static void judge(struct check_context *context, const void *started)
{
    const struct kill_failure *kill_failure = &context->state->kill_failure;
    const struct task_scan *scan = check_task_scan(context, CHECK_KILL_TASK);
    const size_t findings_before = context->findings->count;

    (void)started;
    if (scan) {
        const struct task *stuck =
            find_stuck(scan, &kill_failure->process, kill_failure->process.job);

        notice_drain(context, stuck);
        if (kill_failure->open)
            report_failure(context, stuck);
    }
    holds_report(context->state, CHECK_KILL_TASK, context->config->modes[CHECK_KILL_TASK],
                 context->findings);
    if (scan && context->findings->count == findings_before)
        findings_add(context->findings, check_name(CHECK_KILL_TASK), VERDICT_OK, "",
                     "no such drain is known");
}

const struct node_check KILL_TASK_CHECK = {check_start_task_scan, judge};
