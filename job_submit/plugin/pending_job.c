#include "job_submit/plugin/pending_job.h"

#include "common/hash.h"
#include "job_submit/engine/admin_comment.h"
#include "job_submit/model/fit.h"
#include "job_submit/plugin/job_notes.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/plugin.h"

/*
 * Slurm starts nobody's srun at once while an earlier job waits with the reason Licenses, but it
 * does if that job waits for a QOS. So ours have the code of a QOS limit, and Licenses as its text.
 */
#define LIMIT_CODE WAIT_QOS_MAX_JOB_PER_USER
#define LIMIT_TEXT "Licenses"

static bool shows_limit(const job_record_t *job)
{
    return job->state_reason == LIMIT_CODE && xstrcmp(job->state_desc, LIMIT_TEXT) == 0;
}

void job_recode_wait(job_record_t *job)
{
    if (job->state_reason != WAIT_LICENSES || !seat_is_named(job->licenses))
        return;
    job->state_reason = LIMIT_CODE;
    replace_text(&job->state_desc, LIMIT_TEXT);
}

/* Slurm leaves the last four standing after their cause has gone. */
static bool has_ordinary_reason(const job_record_t *job)
{
    const uint32_t reason = job->state_reason;

    return reason == WAIT_NO_REASON || reason == WAIT_PRIORITY || reason == WAIT_RESOURCES ||
           reason == WAIT_LICENSES || shows_limit(job) || reason == WAIT_TIME ||
           reason == WAIT_DEPENDENCY || reason == WAIT_ARRAY_TASK_LIMIT || reason == WAIT_CLEANING;
}

static int has_name(void *license, void *name)
{
    return xstrcmp(((const licenses_t *)license)->name, name) == 0;
}

static int is_used_up(void *item, void *unused)
{
    const licenses_t *wanted = item;
    const licenses_t *pool = seat_is_named(wanted->name) || !CLUSTER_LICENSES
                                 ? NULL
                                 : list_find_first(CLUSTER_LICENSES, has_name, wanted->name);

    (void)unused;
    return pool && pool->used + wanted->total > pool->total;
}

static enum job_wait wait_of_part(job_record_t *job, time_t now)
{
    if (job->priority == 0)
        return JOB_WAITS_FOR_RELEASE;
    if (job_own_begin(job) > now || !job_array_start_test(job) ||
        (job->details->depend_list && list_count(job->details->depend_list) > 0))
        return JOB_WAITS_FOR_LATER;
    if (!has_ordinary_reason(job) ||
        (job->license_list && list_find_first(job->license_list, is_used_up, job)))
        return JOB_WAITS_FOR_SLURM;
    return JOB_WAITS_FOR_NOTHING;
}

enum job_wait job_wait(job_record_t *job, time_t now)
{
    enum job_wait first = JOB_WAITS_FOR_NOTHING;

    for (job_record_t *part = job; part; part = job_next_part(part)) {
        const enum job_wait wait = wait_of_part(part, now);

        if (wait != JOB_WAITS_FOR_NOTHING && (first == JOB_WAITS_FOR_NOTHING || wait < first))
            first = wait;
    }
    return first;
}

static bool is_in_partitions(const struct placement *placement, size_t kind)
{
    for (size_t p = 0; p < placement->partition_count; p++)
        if (placement->partitions[p]->has_kind[kind])
            return true;
    return false;
}

/* Nodes with fewer GPUs than it needs do not make a job particular. */
static bool is_particular(const struct placement *placement, int64_t gpus)
{
    const struct cluster *cluster = placement->cluster;

    for (size_t k = 0; k < cluster->kind_count; k++) {
        const struct node_kind *kind = &cluster->kinds[k];

        if (kind->gpus < greater(gpus, 1) || !is_in_partitions(placement, k))
            continue;
        if (placement->matches[k].usable < (int64_t)kind->count || !fit_kind(placement, k))
            return true;
        for (size_t i = 0; i < kind->slot_count; i++)
            if (!placement_may_get(placement, &cluster->cards[kind->slots[i].card]))
                return true;
    }
    return placement->listed > 0;
}

static int add_part(struct job_context *context, job_record_t *part, struct pending_job *pending)
{
    const struct slice card = admin_comment_value(part->admin_comment, "card");
    struct request *job = &context->job;
    struct placement placement;

    *job = job_context_read_record(context, part);
    job->exclude = part->details->exc_nodes;
    job->card = card.start ? arena_slice(&context->arena, card) : NULL;
    if (placement_init(&placement, job, context->input.cluster, &context->arena) < 0)
        return -1;

    const bool count_shares = context->plugin->rulebook->config->count_shared_gpus;
    const int64_t gpus = placement_gpus(&placement, count_shares);
    const bool has_room =
        fit_now(&placement, (struct where){0}, &context->input.live, &context->arena) > 0;

    pending->gpus += gpus;
    pending->has_room &= has_room;
    pending->is_particular |= is_particular(&placement, placement_gpus_asked(&placement, true));
    return context->arena.failed ? -1 : 0;
}

int pending_job_read(struct plugin *plugin, job_record_t *job, enum assumption assumption,
                     struct pending_job *pending)
{
    struct job_context context;
    int result = job_context_open(&context, plugin, EVENT_UPDATE, STAGE_PENDING);

    *pending = (struct pending_job){.has_room = true};
    context.assumption = assumption;
    for (job_record_t *part = job; part && result == 0; part = job_next_part(part))
        result = add_part(&context, part, pending);
    for (const job_record_t *part = job; part; part = job_next_part(part))
        pending->price = charge_greater(pending->price, job_noted_charge(part, pending->gpus));
    job_context_close(&context);
    return result;
}

uint64_t job_shape(const job_record_t *job)
{
    const job_details_t *details = job->details;
    const char *const texts[] = {
        job->partition,     job->resv_name,     job->tres_per_job,    job->tres_per_node,
        job->tres_per_task, job->mem_per_tres,  details->features,    details->req_nodes,
        details->exc_nodes, job->cpus_per_tres, job->tres_per_socket,
    };
    const uint64_t numbers[] = {details->min_nodes,  details->min_cpus, details->pn_min_memory,
                                details->whole_node, job->qos_id,       job->het_job_id};
    uint64_t hash = HASH_START;

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = hash_text(hash, texts[i]);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        hash = hash_number(hash, numbers[i]);
    return hash;
}

void job_show_wait(job_record_t *job, bool waits_for_limit)
{
    for (job_record_t *part = job; part; part = job_next_part(part)) {
        const bool is_shown = waits_for_limit ? shows_limit(part) : job_waits_for_nodes(part);

        if (is_shown || !has_ordinary_reason(part) || job_note(part, NOTE_OWN_BEGIN).start)
            continue;
        part->state_reason = waits_for_limit ? LIMIT_CODE : WAIT_NO_REASON;
        replace_text(&part->state_desc, waits_for_limit ? LIMIT_TEXT : NULL);
        last_job_update = time(NULL);
    }
}

void job_forget_missing_nodes(job_record_t *job)
{
    for (job_record_t *part = job; part; part = job_next_part(part)) {
        if (part->state_reason != WAIT_NODE_NOT_AVAIL)
            continue;
        part->state_reason = WAIT_PRIORITY;
        xfree(part->state_desc);
        last_job_update = time(NULL);
    }
}
