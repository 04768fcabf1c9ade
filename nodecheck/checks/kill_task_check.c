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

/* Our own abandoned workers are unkillable too, but no job's doing. */
static bool is_own_worker(const struct task *task)
{
    return strcmp(task->name, "nodecheck") == 0 && task->uid == geteuid() && !task->job.in_job;
}

/* 0 for a task that is no reason to keep the node drained. */
static int suspicion(const struct task *task, const struct culprit *known, int64_t job)
{
    /* Each outweighs all those after it together. */
    const bool signs[] = {
        task->tid == known->tid,         job && task->job.id == job,
        task->dying && task->job.in_job, task->dying,
        task_blames_gpu(task),
    };
    int weight = 0;

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        weight = weight * 2 + signs[i];
    return is_own_worker(task) ? 0 : weight;
}

static const struct task *find_stuck(const struct census *census, const struct culprit *known,
                                     int64_t job)
{
    const struct task *likeliest = NULL;
    int most = 0;

    for (size_t i = 0; i < census->blocked.count; i++) {
        int weight = suspicion(&census->blocked.items[i], known, job);

        if (weight > most) {
            most = weight;
            likeliest = &census->blocked.items[i];
        }
    }
    return likeliest;
}

/* Other jobs run on, and their tasks pass through the driver. Slurm has not tried to kill those. */
static bool was_killed(const struct task *task, int64_t job)
{
    return task->dying || (job && task->job.id == job);
}

static void keep_evidence(struct inspection *inspection, const struct task *task)
{
    struct incident *incident = &inspection->state->incident;

    incident->culprit = inspection_culprit(inspection, task);
    incident->evidence_ms = inspection->now_ms;
    FIELD_SET(incident->where, "%s", task_whereabouts(task).text);
}

static struct finding *report_evidence(struct inspection *inspection, enum verdict verdict,
                                       const char *tense)
{
    const struct incident *incident = &inspection->state->incident;
    struct finding *finding =
        findings_add(inspection->findings, check_name(CHECK_KILL_TASK), verdict, CAUSE_KILL_TASK,
                     "Slurm could not kill %s, which %s %s", culprit_label(&incident->culprit).text,
                     tense, incident->where);

    finding->culprit = incident->culprit;
    return finding;
}

void kill_task_witness(struct inspection *inspection, int64_t job)
{
    const struct census *census = inspection_census(inspection, CHECK_KILL_TASK);
    const struct task *stuck = census ? find_stuck(census, &(struct culprit){0}, job) : NULL;
    struct culprit *culprit = &inspection->state->incident.culprit;

    if (stuck && was_killed(stuck, job)) {
        keep_evidence(inspection, stuck);
        culprit->job = culprit->job ? culprit->job : job;
        report_evidence(inspection, VERDICT_WARN, "is stuck");
    } else if (census) {
        findings_add(inspection->findings, check_name(CHECK_KILL_TASK), VERDICT_WARN,
                     CAUSE_KILL_TASK, "Slurm could not kill job %" PRId64 ", but no task is stuck",
                     job);
    }
}

static void count_incident(struct inspection *inspection)
{
    const struct config *config = inspection->config;
    struct moments *history = &inspection->state->incident.history;
    struct moments recent = {1, {{inspection->now_ms}}};
    char cause[CAUSE_MAX];
    char message[MESSAGE_MAX];

    for (size_t i = 0; i < history->count && recent.count < REPEATS_MOST; i++)
        if (inspection->now_ms - history->items[i].at_ms <= config->kill_within_ms)
            recent.items[recent.count++] = history->items[i];
    *history = recent;
    if ((int64_t)recent.count < config->kill_repeats)
        return;
    FIELD_SET(cause, CAUSE_KILL_TASK " %zu times", recent.count);
    FIELD_SET(message, "%s within %s, so it is likely to happen again", cause,
              units_duration_label(config->kill_within_ms / SECOND_MS).text);
    hold_add(inspection->state, CHECK_KILL_TASK, cause, message);
    history->count = 0;
}

/* Each step of a job drains the node anew, so a drain is only news once the last task is gone. */
static void notice_drain(struct inspection *inspection, const struct task *stuck)
{
    struct incident *incident = &inspection->state->incident;
    const struct node_record *node = &inspection->node;

    if (node->drained && reason_is_kill_task(&node->reason)) {
        bool same_task = stuck && stuck->tid == incident->culprit.tid;

        if (!incident->open || (node->reason_time != incident->reason_time && !same_task))
            count_incident(inspection);
        incident->reason_time = node->reason_time;
        incident->open = true;
    }
    incident->open |= inspection_drained_for(inspection, CAUSE_KILL_TASK);
    if (!incident->open && inspection->now_ms - incident->evidence_ms > EVIDENCE_WAITS_MS)
        *incident = (struct incident){.history = incident->history};
}

static void report_incident(struct inspection *inspection, const struct task *stuck)
{
    const struct incident *incident = &inspection->state->incident;

    /* A task that was merely caught while it exited must not replace the evidence. */
    if (stuck && !incident->culprit.tid && was_killed(stuck, incident->culprit.job))
        keep_evidence(inspection, stuck);
    if (stuck && stuck->tid == incident->culprit.tid) {
        report_evidence(inspection, VERDICT_DRAIN, "is still stuck")->needs_reboot =
            task_blames_gpu(stuck);
    } else if (stuck) {
        const struct culprit other = inspection_culprit(inspection, stuck);

        findings_add(inspection->findings, check_name(CHECK_KILL_TASK), VERDICT_DRAIN,
                     CAUSE_KILL_TASK, "Slurm could not kill a task, and %s is %s %s",
                     culprit_label(&other).text, stuck->dying ? "stuck" : "waiting",
                     task_whereabouts(stuck).text)
            ->culprit = other;
    } else if (incident->culprit.tid) {
        report_evidence(inspection, VERDICT_WARN, "has ended since; it was stuck");
    } else {
        findings_add(inspection->findings, check_name(CHECK_KILL_TASK), VERDICT_WARN,
                     CAUSE_KILL_TASK,
                     "Slurm could not kill a task, which ended before it was seen");
    }
}

static void judge(struct inspection *inspection, const void *started)
{
    const struct incident *incident = &inspection->state->incident;
    const struct census *census = inspection_census(inspection, CHECK_KILL_TASK);
    const size_t findings_before = inspection->findings->count;

    (void)started;
    if (census) {
        const struct task *stuck = find_stuck(census, &incident->culprit, incident->culprit.job);

        notice_drain(inspection, stuck);
        if (incident->open)
            report_incident(inspection, stuck);
    }
    holds_report(inspection->state, CHECK_KILL_TASK, inspection->config->modes[CHECK_KILL_TASK],
                 inspection->findings);
    if (census && inspection->findings->count == findings_before)
        findings_add(inspection->findings, check_name(CHECK_KILL_TASK), VERDICT_OK, "",
                     "no such drain is known");
}

const struct check KILL_TASK_CHECK = {inspection_start_census, judge};
