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
static void exclude_named_nodes(struct capture *capture, size_t index)
{
    struct request *job = &capture->components[index];

    for (size_t i = 0; i < capture->count; i++)
        if (i != index)
            job->exclude =
                arena_join(&capture->arena, job->exclude, capture->components[i].nodelist);
}

static void join_family(const struct hearing *hearing, struct capture *capture, size_t index)
{
    const struct request *leader = &capture->components[0];
    struct request *job = &capture->components[index];

    job->component = (int64_t)index;
    if (index > 0)
        job->gpus_elsewhere = hearing->verdicts[index - 1].gpus;
    job->comment = job->comment ? job->comment : leader->comment;
    job->tags = leader->tags;
    job->name = job->name ? job->name : leader->name;
    job->script = job->script ? job->script : leader->script;
    job->batch = leader->batch;
    exclude_named_nodes(capture, index);
}

/* Slurm numbers the lines of a heterogeneous job. */
static void add_message(struct hearing *hearing, const struct verdict *verdict,
                        const struct catalog *catalog, bool numbered)
{
    struct text own = {0};

    message_for_verdict(verdict, catalog, &own);
    for (const char *line = text_string(&own); *line; line += *line == '\n') {
        const size_t length = strcspn(line, "\n");

        text_add(&hearing->message, hearing->message.length > 0 ? "\n" : "");
        if (numbered)
            text_printf(&hearing->message, "%zu: ", hearing->count - 1);
        text_add_bytes(&hearing->message, line, length);
        line += length;
    }
    hearing->message.failed |= own.failed;
    text_free(&own);
}

int hearing_hold(struct hearing *hearing, struct rulebook *rulebook, struct inquiry inquiry,
                 struct capture *capture, struct problem *problem)
{
    hearing->verdicts = arena_array(&capture->arena, capture->count, sizeof(struct verdict));
    hearing->accepted = true;
    inquiry.event = EVENT_SUBMIT;
    inquiry.stage = STAGE_SUBMIT;

    for (size_t i = 0; i < capture->count && hearing->accepted && !capture->arena.failed; i++) {
        struct verdict *verdict = &hearing->verdicts[hearing->count++];

        fill_in_partition(&capture->components[i], inquiry.cluster);
        if (capture->count > 1)
            join_family(hearing, capture, i);
        inquiry.job = &capture->components[i];
        if (judge(rulebook, &inquiry, verdict) < 0)
            return problem_set(problem, "out of memory");
        hearing->accepted = verdict->accepted;
        add_message(hearing, verdict, rulebook->catalog, capture->count > 1);
    }
    if (capture->arena.failed || hearing->message.failed)
        return problem_set(problem, "out of memory");
    return 0;
}

void hearing_free(struct hearing *hearing)
{
    for (size_t i = 0; i < hearing->count; i++)
        verdict_free(&hearing->verdicts[i]);
    text_free(&hearing->message);
    *hearing = (struct hearing){0};
}
