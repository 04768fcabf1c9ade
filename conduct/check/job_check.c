#include "conduct/check/job_check.h"

#include <string.h>

#include "job_submit/engine/message.h"

static void fill_in_partition(struct request *job, const struct cluster *cluster)
{
    const struct partition *partition = cluster_default_partition(cluster);

    if (!job->partitions && partition) {
        job->partitions = partition->name;
        job->default_partition = 1;
    }
}

/* Slurm keeps each component off the nodes that the others name, before any plugin sees it. */
static void exclude_named_nodes(struct request_capture *capture, size_t index)
{
    struct request *job = &capture->components[index];

    for (size_t i = 0; i < capture->count; i++)
        if (i != index)
            job->exclude =
                arena_join(&capture->arena, job->exclude, capture->components[i].nodelist);
}

static void join_family(const struct job_check *job_check, struct request_capture *capture,
                        size_t index)
{
    const struct request *leader = &capture->components[0];
    struct request *job = &capture->components[index];

    job->component = (int64_t)index;
    if (index > 0)
        job->gpus_elsewhere = job_check->verdicts[index - 1].gpus;
    job->comment = job->comment ? job->comment : leader->comment;
    job->tags = leader->tags;
    job->name = job->name ? job->name : leader->name;
    job->script = job->script ? job->script : leader->script;
    job->batch = leader->batch;
    exclude_named_nodes(capture, index);
}

/* Slurm numbers the lines of a heterogeneous job. */
static void add_message(struct job_check *job_check, const struct verdict *verdict,
                        const struct catalog *catalog, bool numbered)
{
    struct text own = {0};

    message_for_verdict(verdict, catalog, &own);
    for (const char *line = text_string(&own); *line; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");

        text_add(&job_check->message, job_check->message.length > 0 ? "\n" : "");
        if (numbered)
            text_printf(&job_check->message, "%zu: ", job_check->count - 1);
        text_add_bytes(&job_check->message, line, length);
        line += length;
    }
    job_check->message.failed |= own.failed;
    text_free(&own);
}

int job_check_run(struct job_check *job_check, struct rulebook *rulebook, struct eval_input input,
                  struct request_capture *capture, struct problem *problem)
{
    job_check->verdicts = arena_array(&capture->arena, capture->count, sizeof(struct verdict));
    job_check->accepted = true;
    input.event = EVENT_SUBMIT;
    input.stage = STAGE_SUBMIT;

    for (size_t i = 0; i < capture->count && job_check->accepted && !capture->arena.failed; i++) {
        struct verdict *verdict = &job_check->verdicts[job_check->count++];

        fill_in_partition(&capture->components[i], input.cluster);
        if (capture->count > 1)
            join_family(job_check, capture, i);
        input.job = &capture->components[i];
        if (evaluate(rulebook, &input, verdict) < 0)
            return problem_set(problem, "out of memory");
        job_check->accepted = verdict->accepted;
        add_message(job_check, verdict, rulebook->catalog, capture->count > 1);
    }
    if (capture->arena.failed || job_check->message.failed)
        return problem_set(problem, "out of memory");
    return 0;
}

void job_check_free(struct job_check *job_check)
{
    for (size_t i = 0; i < job_check->count; i++)
        verdict_free(&job_check->verdicts[i]);
    text_free(&job_check->message);
    *job_check = (struct job_check){0};
}
