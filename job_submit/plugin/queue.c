#include "job_submit/plugin/queue.h"

#include <stdlib.h>

#include "common/deadline.h"
#include "common/hash.h"
#include "job_submit/engine/admin_comment.h"
#include "job_submit/plugin/job_gate.h"
#include "job_submit/plugin/job_notes.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/job_review.h"
#include "job_submit/plugin/plugin.h"
#include "job_submit/plugin/steering.h"

/* A person's jobs are ordered this often even if no job has changed: nodes and the clock move too.
 */
#define REORDER_SECONDS 2

struct queue queue_blank(void)
{
    return (struct queue){
        .owners = {.item_size = sizeof(struct owner)},
        .attempts = steering_table(),
        .stale_running = {.item_size = sizeof(int64_t)},
        .stale_waiting = {.item_size = sizeof(int64_t)},
    };
}

void queue_free(struct queue *queue)
{
    id_table_free(&queue->owners);
    id_table_free(&queue->attempts);
    id_table_free(&queue->stale_running);
    id_table_free(&queue->stale_waiting);
    free(queue->waiting);
}

/* A reload makes the cluster anew. */
static uint64_t stamp_of_rules(const struct plugin *plugin, time_t now)
{
    const struct rulebook *rulebook = plugin->rulebook;
    uint64_t stamp = hash_number(HASH_START, plugin->cluster_cache.cluster->serial);

    stamp = hash_number(stamp, name_cache_changes(plugin->name_cache));
    for (size_t i = 0; i < rulebook->grant_count; i++)
        stamp = hash_number(stamp, now >= rulebook->grants[i].lapses);
    return stamp;
}

void queue_begin(struct plugin *plugin, time_t now)
{
    struct queue *queue = &plugin->queue;
    const uint64_t rules = stamp_of_rules(plugin, now);
    const int32_t nodes_up = avail_node_bitmap ? bit_set_count(avail_node_bitmap) : 0;

    queue->is_collecting = rules != queue->rules || queue->has_failed;
    queue->rules = rules;
    queue->scan++;
    queue->waiting_count = queue->gpu_use = 0;
    queue->is_repriced = queue->has_failed = false;
    queue->has_more_nodes = nodes_up > queue->nodes_up;
    queue->nodes_up = nodes_up;
}

static struct owner *owner_in_scan(struct plugin *plugin, uid_t uid)
{
    struct queue *queue = &plugin->queue;
    struct owner *owner = owner_get(&queue->owners, uid);

    queue->has_failed |= !owner;
    if (owner && owner->scan != queue->scan) {
        owner->scan = queue->scan;
        owner->is_waiting = false;
        owner->fingerprint = 0;
        owner->holding.count = 0;
        owner->holding.others = (struct charge){0, 0};
    }
    return owner;
}

/* Each component pays for the GPUs that it holds, since one can end before the others. */
static void add_holder(struct plugin *plugin, job_record_t *job, struct owner *owner, time_t now)
{
    const bool count_shares = plugin->rulebook->config->count_shared_gpus;
    const bool is_priced = admin_comment_exists(job->admin_comment) || job->het_job_id;
    struct charge price = job_noted_charge(job, job_gpus_held(job, count_shares));

    if (is_priced && !IS_JOB_COMPLETING(job)) {
        const int64_t seat =
            charge_is_none(price) ? 0 : seat_table_lend(&plugin->seat_table, job->user_id, now);

        plugin->queue.is_repriced |= job_record_set_seat(job, seat, price);
    } else if (seat_is_named(job->licenses)) {
        seat_in(job->licenses, &price);
    }
    if (!charge_is_none(price))
        charged_jobs_add(&owner->holding, job->job_id, price);
    owner->fingerprint += hash_number(hash_number(job->job_id, price.quota), price.ceiling);
}

static void add_waiting(struct queue *queue, job_record_t *job, struct owner *owner)
{
    if (queue->waiting_count == queue->waiting_capacity) {
        const size_t capacity = MAX(2 * queue->waiting_capacity, 64);
        struct waiting_job *larger = reallocarray(queue->waiting, capacity, sizeof(*larger));

        if (!larger) {
            queue->has_failed = true;
            return;
        }
        queue->waiting = larger;
        queue->waiting_capacity = capacity;
    }
    job_recode_wait(job);
    if (queue->has_more_nodes)
        job_forget_missing_nodes(job);
    queue->waiting[queue->waiting_count++] = waiting_job_of(job);
    owner->is_waiting = true;

    const uint64_t state[] = {job->priority, job->state_reason, (uint64_t)job_tasks_left(job),
                              job->resv_list != NULL};
    uint64_t hash = hash_number(HASH_START, job->job_id);
    for (size_t i = 0; i < COUNT_OF(state); i++)
        hash = hash_number(hash, state[i]);
    owner->fingerprint += hash;
}

static bool has_tracked_part(const job_record_t *job)
{
    if (job_note(job, NOTE_UNCOUNTED).start)
        return false;
    while (job && !job_is_tracked(job))
        job = job_next_part(job);
    return job != NULL;
}

void queue_add(struct plugin *plugin, job_record_t *job, time_t now)
{
    struct queue *queue = &plugin->queue;
    const bool holds = job_holds_resources(job);
    const bool waits = !holds && IS_JOB_PENDING(job) && job->details &&
                       (!job->het_job_id || job->het_job_offset == 0);

    if (queue->is_collecting && !job_context_enforces(plugin) && IS_JOB_PENDING(job) &&
        edit_recheck_holds(job))
        job_release(job, "the rules are no longer enforced");
    if (holds && job->gres_list_alloc)
        queue->gpu_use += hash_number(HASH_START, job->job_id);
    if (holds ? !job_is_tracked(job) : !waits || !has_tracked_part(job))
        return;

    struct owner *owner = owner_in_scan(plugin, job->user_id);
    if (owner && holds)
        add_holder(plugin, job, owner, now);
    else if (owner)
        add_waiting(queue, job, owner);
    if (queue->is_collecting &&
        !id_table_add(holds ? &queue->stale_running : &queue->stale_waiting, job->job_id))
        queue->has_failed = true;
}

bool queue_is_stale(const struct queue *queue)
{
    return queue->stale_waiting.count > 0;
}

static void find_seat(struct plugin *plugin, struct owner *owner, uid_t uid, bool is_needed,
                      time_t now)
{
    owner->seat = is_needed ? job_context_lend_seat(plugin, uid, now) : 0;
    owner->is_unguarded |= owner->seat == 0 && is_needed;
}

void queue_await_turn(struct plugin *plugin, job_record_t *job, time_t now)
{
    struct owner *owner = owner_get(&plugin->queue.owners, job->user_id);
    struct owner unknown = {0};

    owner = owner ? owner : &unknown;
    owner->ordered = 0;
    if (charge_is_none(gate_whole_charge(job))) {
        if (gate_open(job, 0, (struct charge){0, 0}))
            queue_job_scheduler();
        return;
    }
    find_seat(plugin, owner, job->user_id, true, now);
    gate_close(job, owner, now);
}

/* Gives whether to keep the id, for want of time. */
static bool review_stale(void *item, void *data)
{
    struct plugin *plugin = data;
    job_record_t *job = find_job_record((uint32_t) * (const int64_t *)item);

    if (!job || !job->details || IS_JOB_FINISHED(job))
        return false;
    if (job_context_is_overtime(plugin))
        return true;
    if (!IS_JOB_PENDING(job))
        return !job_review(plugin, job, ASSUMPTION_BEHIND_OWN_JOBS, NULL);

    for (job_record_t *part = job; part; part = job_next_part(part))
        if (!job_review(plugin, part, ASSUMPTION_BEHIND_OWN_JOBS, NULL))
            return true;
    if (!IS_JOB_COMPLETING(job))
        queue_await_turn(plugin, job, time(NULL));
    return false;
}

static bool order_owner(struct plugin *plugin, const struct waiting_job *jobs, size_t count,
                        struct owner *owner, time_t now)
{
    size_t uncounted = 0;

    while (uncounted < count && charge_is_none(gate_whole_charge(jobs[uncounted].job)))
        uncounted++;
    find_seat(plugin, owner, jobs->uid, uncounted < count, now);
    return start_order_apply(plugin, owner, jobs, count, now);
}

static uint64_t owner_stamp(const struct queue *queue, const struct owner *owner, time_t now)
{
    const uint64_t cluster = hash_number(queue->rules, queue->gpu_use);

    return hash_number(hash_number(cluster, owner->fingerprint), (uint64_t)now / REORDER_SECONDS);
}

/* Leaves in `waiting`, sorted, the jobs of the owners for whom something has changed. */
static void select_changed_owners(struct queue *queue, time_t now)
{
    size_t kept = 0;

    for (size_t i = 0; i < queue->waiting_count; i++) {
        const struct owner *owner = owner_find(&queue->owners, queue->waiting[i].uid);

        if (owner->ordered != owner_stamp(queue, owner, now) &&
            queue->waiting[i].uid >= queue->resume_at)
            queue->waiting[kept++] = waiting_job_of(queue->waiting[i].job); /* it may be released */
    }
    queue->waiting_count = kept;
    if (kept > 0)
        qsort(queue->waiting, kept, sizeof(*queue->waiting), waiting_job_compare);
}

static bool order_owners(struct plugin *plugin, time_t now)
{
    struct queue *queue = &plugin->queue;
    bool is_complete = true;

    select_changed_owners(queue, now);
    queue->resume_at = 0;
    for (size_t first = 0, end = 0; first < queue->waiting_count; first = end) {
        const uid_t uid = queue->waiting[first].uid;
        struct owner *owner = owner_find(&queue->owners, uid);

        if (first > 0 && job_context_is_overtime(plugin)) {
            queue->resume_at = uid;
            return false;
        }
        while (end < queue->waiting_count && queue->waiting[end].uid == uid)
            end++;
        if (order_owner(plugin, &queue->waiting[first], end - first, owner, now))
            owner->ordered = owner_stamp(queue, owner, now);
        else
            is_complete = false;
    }
    return is_complete;
}

static bool keep_owner(void *item, void *data)
{
    struct owner *owner = item;
    const struct queue *queue = data;

    return owner->scan == queue->scan;
}

/* Of a person with no waiting job, what was ahead has started or gone. */
static void forget_ended(struct queue *queue)
{
    id_table_filter(&queue->owners, keep_owner, queue);
    for (struct owner *owner = NULL; (owner = id_table_next(&queue->owners, owner));) {
        if (owner->is_waiting)
            continue;
        owner->ahead.count = 0;
        owner->ahead.others = (struct charge){0, 0};
        owner->is_unguarded = false;
    }
}

bool queue_order(struct plugin *plugin, time_t now)
{
    struct queue *queue = &plugin->queue;

    forget_ended(queue);
    gpu_claims_drop_started(&plugin->claims);
    steering_prune(&queue->attempts);

    /* The ordering waits for the next scan, which prices the running jobs by their new notes. */
    if (queue->stale_running.count > 0 || queue->has_failed) {
        id_table_filter(&queue->stale_running, review_stale, plugin);
        return false;
    }
    if (!queue_is_stale(queue))
        return order_owners(plugin, now);

    /* A job that a review closes is opened again before the locks are let go. */
    const int64_t half = plugin->judging.left_ns / 2;
    plugin->judging.left_ns = half;
    id_table_filter(&queue->stale_waiting, review_stale, plugin);
    plugin->judging.left_ns = MAX(plugin->judging.left_ns + half, MILLISECOND_NS);
    return order_owners(plugin, now) && !queue_is_stale(queue);
}

bool queue_has_room(const struct plugin *plugin, uid_t uid, struct charge price)
{
    const struct owner *owner = owner_find(&plugin->queue.owners, uid);
    struct charge taken = gpu_claims_of_user(&plugin->claims, uid);

    if (owner)
        taken = charge_sum(charge_sum(taken, charged_jobs_sum(&owner->holding)),
                           charged_jobs_sum(&owner->ahead));
    return charge_is_none(price) || (plugin->queue.scan > 0 && charge_fits(taken, price));
}

bool queue_is_blocked(const struct plugin *plugin, uid_t uid, struct charge price)
{
    const struct owner *owner = owner_find(&plugin->queue.owners, uid);
    struct charge taken = {0, 0};

    for (size_t i = 0; owner && i < owner->holding.count; i++) {
        const job_record_t *job = find_job_record(owner->holding.items[i].id);

        if (job && (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)))
            taken = charge_sum(taken, owner->holding.items[i].charge);
    }
    return !charge_is_none(taken) && !charge_fits(taken, price);
}
