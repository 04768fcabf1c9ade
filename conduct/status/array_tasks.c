#include "conduct/status/array_tasks.h"

#include <inttypes.h>
#include <stdlib.h>

bool task_is_listed(int64_t task, const char *tasks)
{
    struct slice range;

    for (struct slice rest = slice_of(tasks); slice_next(&rest, ",", &range);) {
        char *at;
        const int64_t first = strtoll(range.start, &at, 10);
        const int64_t last = *at == '-' ? strtoll(at + 1, &at, 10) : first;
        const int64_t step = *at == ':' ? strtoll(at + 1, NULL, 10) : 1;

        if (first >= 0 && task >= first && task <= last && step > 0 && (task - first) % step == 0)
            return true;
    }
    return false;
}

/* A running task with GPUs has cards of its own to show. */
static bool may_fold(const struct status_job *job)
{
    return job->is_shown && job->queued->array_id && (job->need || job->gpus == 0);
}

static bool are_alike(const struct status_job *a, const struct status_job *b)
{
    return may_fold(b) && a->queued->state == b->queued->state && a->waits_for == b->waits_for &&
           a->gpus == b->gpus;
}

static void add_range(struct text *list, int64_t first, int64_t last)
{
    if (first == UNSET)
        return;
    text_printf(list, "%s%" PRId64, list->length > 0 ? "," : "", first);
    if (last > first)
        text_printf(list, "-%" PRId64, last);
}

/* The tasks are in the order in which they start, which is mostly that of their numbers. */
static void fold_into(struct status_job *job, struct arena *arena)
{
    int64_t first = UNSET, last = UNSET, count = 0;
    const char *unsplit = NULL;
    struct text list = {0};

    for (struct status_job *task = job; task; task = task->next_part) {
        if (!are_alike(job, task))
            continue;
        if (task->queued->tasks) {
            unsplit = task->queued->tasks;
        } else if (first != UNSET && task->queued->task == last + 1) {
            last++;
        } else {
            add_range(&list, first, last);
            first = last = task->queued->task;
        }
        count += task->task_count;
        task->is_shown = task == job;
    }
    add_range(&list, first, last);

    const char *tasks = arena_join(arena, arena_adopt(arena, &list), unsplit);
    if (count == job->task_count || !tasks)
        return;
    job->id = job->queued->array_id;
    job->task_count = count;
    job->label = arena_printf(arena, "%" PRId64 "_[%s]", job->id, tasks);
}

int array_tasks_fold(struct lab_status *status)
{
    for (struct status_job *job = status->jobs; job < status->jobs + status->job_count; job++)
        if (may_fold(job))
            fold_into(job, &status->arena);
    return status->arena.failed ? -1 : 0;
}
