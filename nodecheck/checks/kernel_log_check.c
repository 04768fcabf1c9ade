/* What the kernel has logged since the last run. */
#include <fcntl.h>
#include <inttypes.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/checks/node_check.h"
#include "nodecheck/state/hold.h"

static int read_log(const void *input, void *result, struct problem *problem)
{
    const struct inspection *inspection = input;
    const char *path = inspection->config->kernel_log;
    struct log_reading *reading = result;
    int fd = open(path, O_RDONLY);

    if (fd < 0)
        return problem_set_errno(problem, "cannot read %s", path);
    reading->cursor = inspection->state->cursor;
    reading->events.overrides = &inspection->config->xids;
    reading->events.only_last_boot = true;
    return log_source_read(fd, path, reading, problem);
}

static const void *start(struct inspection *inspection)
{
    inspection_start_census(inspection);
    return crew_start(inspection->crew, "the reader of the kernel log", read_log, inspection,
                      sizeof(struct log_reading));
}

static const struct task_list *blocked_tasks(const struct inspection *inspection)
{
    const struct census *census = inspection->census_worker->result;

    return inspection->census_worker->state == WORKER_DONE ? &census->blocked : NULL;
}

static const struct task *find_blocked(const struct inspection *inspection, int64_t tid)
{
    const struct task_list *blocked = blocked_tasks(inspection);

    for (size_t i = 0; blocked && i < blocked->count; i++)
        if (blocked->items[i].tid == tid)
            return &blocked->items[i];
    return NULL;
}

/* The log tells of a hang once. It counts for as long as that task stays in the driver. */
static void follow_logged_tasks(struct inspection *inspection)
{
    const struct task_list *blocked = blocked_tasks(inspection);
    struct sightings remaining = {0};

    if (!blocked || inspection->state->logged.count == 0)
        return;
    for (size_t i = 0; i < blocked->count; i++) {
        const struct task *task = &blocked->items[i];
        const struct sighting *logged = sightings_find(&inspection->state->logged, task);

        if (logged && (task->dying || task->progress == logged->progress))
            sightings_add(&remaining, task, logged->since_ms);
    }
    inspection->state->logged = remaining;
    if (remaining.count > 0)
        findings_add(inspection->findings, check_name(CHECK_KERNEL_LOG), VERDICT_DRAIN,
                     CAUSE_HUNG_IN_DRIVER,
                     "pid %" PRId64 ", which the log showed hung in the NVIDIA driver, still is",
                     remaining.items[0].tid);
}

static void judge_event(struct inspection *inspection, struct log_event event)
{
    if (event.fatal) {
        hold_add(inspection->state, CHECK_KERNEL_LOG, event.cause, event.message);
        return;
    }

    const struct task *task =
        event.verdict == VERDICT_DRAIN ? find_blocked(inspection, event.culprit.tid) : NULL;

    /* The census sees the task's siblings too, one of which may be the cause. */
    if (task && task->stack.place == PLACE_ELSEWHERE) {
        event.verdict = VERDICT_WARN;
        FIELD_SET(event.cause, CAUSE_HUNG_ELSEWHERE);
        FIELD_SET(event.message, "%s hung %s", culprit_label(&event.culprit).text,
                  task_whereabouts(task).text);
    } else if (task && !sightings_find(&inspection->state->logged, task)) {
        sightings_add(&inspection->state->logged, task, inspection->now_ms);
    }
    log_event_report(&event, check_name(CHECK_KERNEL_LOG), inspection->findings);
}

static void judge_reading(struct inspection *inspection, const struct log_reading *reading)
{
    inspection->state->cursor = reading->cursor;
    for (size_t i = 0; i < reading->events.count; i++)
        judge_event(inspection, reading->events.items[i]);
    if (reading->lost > 0)
        findings_add(inspection->findings, check_name(CHECK_KERNEL_LOG), VERDICT_WARN,
                     "kernel messages lost",
                     "a flood overwrote %" PRId64 " messages before they were read", reading->lost)
            ->momentary = true;
    if (reading->unreadable_line)
        findings_add(inspection->findings, check_name(CHECK_KERNEL_LOG), VERDICT_WARN,
                     "unknown log format", "%s has an Xid on a line that is in no known format",
                     inspection->config->kernel_log)
            ->momentary = true;
}

static void judge(struct inspection *inspection, const void *started)
{
    const struct worker *worker = started;
    const struct log_reading *reading = worker->result;
    const size_t findings_before = inspection->findings->count;

    follow_logged_tasks(inspection);
    if (worker->state == WORKER_DONE)
        judge_reading(inspection, reading);
    else
        inspection_give_up(inspection, CHECK_KERNEL_LOG, worker);
    holds_report(inspection->state, CHECK_KERNEL_LOG, inspection->config->modes[CHECK_KERNEL_LOG],
                 inspection->findings);
    if (inspection->findings->count == findings_before)
        findings_add(inspection->findings, check_name(CHECK_KERNEL_LOG), VERDICT_OK, "",
                     "nothing of note in %" PRId64 " new messages", reading->messages);
}

const struct check KERNEL_LOG_CHECK = {start, judge};
