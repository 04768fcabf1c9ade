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

/* A dying thread may run and run: only its end is progress. The signal itself wakes a hung one. */
static bool is_same_wait(const struct sighting *before, const struct task *task)
{
    return before->progress == task->progress ||
           (task->dying && (before->dying || before->overdue));
}

static void time_wait(const struct inspection *inspection, const struct task *task,
                      struct sighting *sighting)
{
    const struct sighting *before = sightings_find(&inspection->state->blocked, task);

    if (before && is_same_wait(before, task) && before->since_ms <= inspection->now_ms) {
        sighting->since_ms = before->since_ms;
        sighting->overdue = before->overdue;
    }
    /* Losing the state must not pass for a recovery. */
    if (!inspection->remembers && inspection_drained_for(inspection, cause_of(task)))
        sighting->overdue = true;
    sighting->overdue |=
        inspection->now_ms - sighting->since_ms >= inspection->config->hung_after_ms;
}

static void report(struct inspection *inspection, const struct task *task,
                   const struct sighting *sighting, enum verdict verdict)
{
    const struct culprit culprit = inspection_culprit(inspection, task);
    const int64_t seconds = (inspection->now_ms - sighting->since_ms) / SECOND_MS;
    struct finding *finding =
        findings_add(inspection->findings, check_name(CHECK_HUNG_TASK), verdict, cause_of(task),
                     "%s has been %s for at least %s %s", culprit_label(&culprit).text,
                     task->dying ? "unkillable" : "hung", units_duration_label(seconds).text,
                     task_whereabouts(task).text);

    finding->culprit = culprit;
    finding->needs_reboot = true;
}

/* One thread stands for its process. Returns how many processes there are. */
static size_t report_all(struct inspection *inspection, const struct task_list *blocked,
                         enum verdict verdict)
{
    const struct sighting *sightings = inspection->state->blocked.items;
    int64_t last_pid = 0;
    size_t count = 0;

    for (size_t i = 0; i < blocked->count; i++) {
        const struct task *task = &blocked->items[i];

        if (!sightings[i].overdue || task_blames_gpu(task) != (verdict == VERDICT_DRAIN) ||
            task->pid == last_pid)
            continue;
        last_pid = task->pid;
        if (count++ < CULPRITS_MOST)
            report(inspection, task, &sightings[i], verdict);
    }
    return count;
}

static void judge(struct inspection *inspection, const void *started)
{
    const struct census *census = inspection_census(inspection, CHECK_HUNG_TASK);
    struct sightings seen = {0};

    (void)started;
    if (!census)
        return;
    for (size_t i = 0; i < census->blocked.count; i++) {
        const struct task *task = &census->blocked.items[i];

        time_wait(inspection, task, sightings_add(&seen, task, inspection->now_ms));
    }
    inspection->state->blocked = seen;

    size_t hung = report_all(inspection, &census->blocked, VERDICT_DRAIN);

    hung += report_all(inspection, &census->blocked, VERDICT_WARN);
    if (hung == 0)
        findings_add(inspection->findings, check_name(CHECK_HUNG_TASK), VERDICT_OK, "",
                     "none of %" PRId64 " threads is hung", census->threads);
    else if (hung > CULPRITS_MOST)
        findings_add(inspection->findings, check_name(CHECK_HUNG_TASK), VERDICT_WARN,
                     "many hung processes", "at least %zu processes are hung", hung);
}

const struct check HUNG_TASK_CHECK = {inspection_start_census, judge};
