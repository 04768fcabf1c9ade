#include "conduct/check/job_check.h"

#include <string.h>

#include "job_submit/engine/message.h"

static void inherit_from_leader(const struct job_check *check, struct request_capture *capture,
                                size_t index)
{
    const struct request *leader = &capture->components[0];
    struct request *job = &capture->components[index];

    job->component = (int64_t)index;
    if (index > 0)
        job->gpus_elsewhere = check->verdicts[index - 1].gpus;
    job->comment = job->comment ? job->comment : leader->comment;
    job->tags = leader->tags;
    job->name = job->name ? job->name : leader->name;
    job->script = job->script ? job->script : leader->script;
    job->batch = leader->batch;

    /* Slurm keeps each component off the nodes that the others name, before any plugin sees it. */
    for (size_t i = 0; i < capture->count; i++)
        if (i != index)
            job->exclude =
                arena_join(&capture->arena, job->exclude, capture->components[i].nodelist);
}

/* Slurm numbers the lines of a heterogeneous job. */
static void add_message(struct job_check *check, const struct verdict *verdict,
                        const struct catalog *catalog, bool numbered)
{
    struct text own = {0};

    message_for_verdict(verdict, catalog, &own);
    for (const char *line = text_string(&own); *line; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");

        text_add(&check->message, check->message.length > 0 ? "\n" : "");
        if (numbered)
            text_printf(&check->message, "%zu: ", check->count - 1);
        text_add_bytes(&check->message, line, length);
        line += length;
    }
    check->message.failed |= own.failed;
    text_free(&own);
}

int job_check_run(struct job_check *check, struct rulebook *rulebook, struct eval_input input,
                  struct request_capture *capture, struct problem *problem)
{
    const struct partition *partition = cluster_default_partition(input.cluster);

    check->verdicts = arena_array(&capture->arena, capture->count, sizeof(struct verdict));
    check->accepted = true;
    input.event = EVENT_SUBMIT;
    input.stage = STAGE_SUBMIT;

    for (size_t i = 0; i < capture->count && check->accepted && !capture->arena.failed; i++) {
        struct verdict *verdict = &check->verdicts[check->count++];

        if (!capture->components[i].partitions && partition) {
            capture->components[i].partitions = partition->name;
            capture->components[i].default_partition = 1;
        }
        if (capture->count > 1)
            inherit_from_leader(check, capture, i);
        input.job = &capture->components[i];
        if (evaluate(rulebook, &input, verdict) < 0)
            return problem_set(problem, "out of memory");
        check->accepted = verdict->accepted;
        add_message(check, verdict, rulebook->catalog, capture->count > 1);
    }
    if (capture->arena.failed || check->message.failed)
        return problem_set(problem, "out of memory");
    return 0;
}

void job_check_free(struct job_check *check)
{
    for (size_t i = 0; i < check->count; i++)
        verdict_free(&check->verdicts[i]);
    text_free(&check->message);
    *check = (struct job_check){0};
}
