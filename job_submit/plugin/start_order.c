#include "job_submit/plugin/start_order.h"

#include "common/hash.h"
#include "job_submit/engine/admin_comment.h"
#include "job_submit/plugin/job_gate.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/plugin.h"
#include "job_submit/plugin/steering.h"

/* Bounds on how much of one person's queue the scheduler sees, and the rules are asked about. */
#define MOST_ASIDE 32    /* jobs that wait for unlike things, and hold up no other */
#define MOST_LATER 4     /* those of them that wait for a dependency or a time */
#define MOST_UNCOUNTED 8 /* jobs outside the limit, which are only steered */
#define MOST_PARTITIONS 8

struct ordering {
    struct plugin *plugin;
    struct owner *owner;
    time_t now;
    bool is_complete;

    /* Past a whole seat in either licence, the jobs that pay in that one are closed. */
    struct charge held;  /* by running jobs */
    struct charge taken; /* and by the jobs so far that wait only for their turn */

    /* A job that waits for any GPU of its partitions goes before later ones only there. */
    struct partition_charge {
        uint64_t names;
        struct charge taken;
    } partitions[MOST_PARTITIONS];
    size_t partition_count;

    struct aside {
        uint64_t shape;
        job_record_t *job; /* if it is closed, and may have what is left at the end */
        struct charge price;
    } aside[MOST_ASIDE];
    size_t aside_count, later_count, uncounted_count;
    struct charge largest_later; /* a smaller job that came due with it could pass it */
};

struct waiting_job waiting_job_of(job_record_t *job)
{
    return (struct waiting_job){
        .job = job,
        .uid = job->user_id,
        .priority = job->priority,
        .rank =
            (job->resv_name ? 1U << 16 : 0) + (job->part_ptr ? job->part_ptr->priority_tier : 0),
        .id = job->array_job_id ? job->array_job_id : job->job_id,
        .task = job->array_task_id,
        .submitted = job->details->submit_time,
    };
}

int waiting_job_compare(const void *a, const void *b)
{
    const struct waiting_job *x = a, *y = b;
    const int64_t differences[] = {
        (int64_t)x->uid - y->uid,    (int64_t)y->rank - x->rank, (int64_t)y->priority - x->priority,
        x->submitted - y->submitted, (int64_t)x->id - y->id,     (int64_t)x->task - y->task,
    };

    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

/* What is taken in the job's partitions alone. With too many, it is taken everywhere. */
static struct charge *partition_taken(struct ordering *order, const job_record_t *job, bool to_add)
{
    const uint64_t names = hash_text(HASH_START, job->partition);

    for (size_t i = 0; i < order->partition_count; i++)
        if (order->partitions[i].names == names)
            return &order->partitions[i].taken;
    if (!to_add)
        return NULL;
    if (order->partition_count == MOST_PARTITIONS)
        return &order->taken;
    order->partitions[order->partition_count].names = names;
    return &order->partitions[order->partition_count++].taken;
}

static struct charge taken_before(struct ordering *order, const job_record_t *job)
{
    const struct charge *there = partition_taken(order, job, false);

    return there ? charge_sum(order->taken, *there) : order->taken;
}

static bool is_like_one_aside(const struct ordering *order, const job_record_t *job,
                              enum job_wait wait)
{
    const uint64_t shape = order->aside_count > 0 ? hash_number(job_shape(job), wait) : 0;

    for (size_t i = 0; i < order->aside_count; i++)
        if (order->aside[i].shape == shape && wait != JOB_WAITS_FOR_LATER)
            return true;
    return false;
}

static void close_job(struct ordering *order, job_record_t *job, enum job_wait wait)
{
    gate_close(job, order->owner, order->now);
    if (wait == JOB_WAITS_FOR_NOTHING)
        job_show_wait(job, true);
}

static void open_job(struct ordering *order, job_record_t *job, struct charge price,
                     enum job_wait wait)
{
    const bool fits = charge_fits(order->held, price);

    if (gate_open(job, order->owner->seat, price) && fits)
        queue_job_scheduler();
    if (wait == JOB_WAITS_FOR_NOTHING)
        job_show_wait(job, !fits);
}

/*
 * With no licences to stop an array's later tasks, its next one is split off, into `job`. Gives the
 * record of the others, which stays closed, or NULL.
 */
static job_record_t *split_if_unguarded(struct ordering *order, job_record_t *job)
{
    if (!order->owner->is_unguarded || job_tasks_left(job) < 2)
        return NULL;
    gate_close(job, order->owner, order->now);
    return split_array_task(job);
}

/* A job that waits for something of its own. Slurm sees it, so that it can plan for it. */
static void put_aside(struct ordering *order, job_record_t *job, struct charge price,
                      enum job_wait wait, uint64_t shape, bool may_open)
{
    const bool waits_for_rest = order->owner->is_unguarded && wait != JOB_WAITS_FOR_LATER;

    if (order->aside_count == MOST_ASIDE) {
        close_job(order, job, wait);
        return;
    }
    if (wait == JOB_WAITS_FOR_LATER) {
        order->later_count++;
        order->largest_later = charge_greater(order->largest_later, price);
        may_open &= price.ceiling == order->largest_later.ceiling;
    }
    order->aside[order->aside_count++] =
        (struct aside){hash_number(shape, wait), waits_for_rest ? job : NULL, price};
    if (may_open && !order->owner->is_unguarded)
        open_job(order, job, price, wait);
    else if (!waits_for_rest)
        close_job(order, job, wait);
}

/* Counts the job, or as many of its tasks as fit. The first that does not fit closes the rest. */
static void take_turn(struct ordering *order, job_record_t *job, const struct pending_job *pending)
{
    const bool is_everywhere = pending->has_room || order->owner->is_unguarded;
    const struct charge before = taken_before(order, job);
    struct charge *taken = is_everywhere ? &order->taken : partition_taken(order, job, true);
    struct charge added = {0, 0};
    int64_t tasks = job_tasks_left(job);

    for (; tasks > 0 && charge_fits(charge_sum(before, added), pending->price); tasks--)
        added = charge_sum(added, pending->price);
    if (tasks > 0)
        added = charge_sum(added, charge_excess(charge_sum(before, added), pending->price));
    *taken = charge_sum(*taken, added);
    charged_jobs_add(&order->owner->ahead, job->job_id, added);
}

static void claim_cards(struct ordering *order, const job_record_t *job, int64_t gpus)
{
    const struct slice card = admin_comment_value(job->admin_comment, "card");

    if (card.start && !job->het_job_id)
        gpu_claims_add(&order->plugin->claims, job->job_id, job->user_id, card, gpus,
                       (struct charge){0, 0}, order->now);
}

/*
 * Asks the rules about the job, as things will be when it starts. False if it may not be opened: it
 * has not been judged since the rules changed, or it is held now.
 */
static bool review(struct ordering *order, job_record_t *job, enum job_wait wait,
                   struct pending_job *pending)
{
    struct plugin *plugin = order->plugin;

    if (pending_job_read(plugin, job, ASSUMPTION_NOW, pending) < 0)
        return false;

    const bool is_due = wait != JOB_WAITS_FOR_LATER && charge_fits(order->held, pending->price);
    const bool judged = steering_review(
        plugin, job, is_due ? ASSUMPTION_NOW : ASSUMPTION_AFTER_OWN_JOBS, pending, order->now);

    order->is_complete &= judged;
    return (judged || !queue_is_stale(&plugin->queue)) &&
           job_wait(job, order->now) != JOB_WAITS_FOR_RELEASE;
}

static void steer_uncounted(struct ordering *order, job_record_t *job, enum job_wait wait)
{
    struct pending_job pending = {0};
    const bool is_steered = job->gres_list_req && wait != JOB_WAITS_FOR_RELEASE &&
                            order->uncounted_count++ < MOST_UNCOUNTED;

    if (is_steered && review(order, job, wait, &pending) && job_waits_for_nodes(job))
        claim_cards(order, job, pending.gpus);
    if (!charge_is_none(gate_whole_charge(job))) { /* the rules count it from now on */
        close_job(order, job, wait);
        order->is_complete = false;
    } else if (gate_open(job, 0, (struct charge){0, 0})) {
        if (wait == JOB_WAITS_FOR_NOTHING)
            job_show_wait(job, false);
        queue_job_scheduler();
    }
}

static bool stays_closed(struct ordering *order, const job_record_t *job, struct charge whole,
                         enum job_wait wait)
{
    const bool is_never_aside = order->owner->is_unguarded || job->het_job_id;

    return wait == JOB_WAITS_FOR_RELEASE || charge_is_blocked(taken_before(order, job), whole) ||
           (wait == JOB_WAITS_FOR_LATER && (is_never_aside || order->later_count == MOST_LATER)) ||
           is_like_one_aside(order, job, wait);
}

/* Gives the record of an array's other tasks, if they are to be placed next. */
static job_record_t *place(struct ordering *order, job_record_t *job)
{
    const enum job_wait wait = job_wait(job, order->now);
    const struct charge whole = gate_whole_charge(job);
    struct pending_job pending;

    if (charge_is_none(whole)) {
        steer_uncounted(order, job, wait);
        return NULL;
    }
    if (stays_closed(order, job, whole, wait)) {
        /* Slurm does not look at a closed job's nodes again, so that reason would go stale. */
        if (job->state_reason == WAIT_NODE_NOT_AVAIL &&
            charge_is_blocked(taken_before(order, job), whole))
            job->state_reason = WAIT_PRIORITY;
        close_job(order, job, wait);
        return NULL;
    }
    const uint64_t shape = job_shape(job);
    if (!review(order, job, wait, &pending)) {
        close_job(order, job, wait);
        return NULL;
    }

    /* The licences hold back a job that does not fit beside the running ones, until one ends. */
    const bool fits = charge_fits(taken_before(order, job), pending.price);
    const bool may_open =
        fits || (!order->owner->is_unguarded && !charge_fits(order->held, pending.price));
    if (charge_is_none(pending.price)) {
        open_job(order, job, pending.price, wait);
        return NULL;
    }
    if (wait != JOB_WAITS_FOR_NOTHING || (!pending.has_room && pending.is_particular)) {
        put_aside(order, job, pending.price, wait, shape, may_open);
        return NULL;
    }

    job_record_t *others = fits ? split_if_unguarded(order, job) : NULL;
    take_turn(order, job, &pending);
    if (may_open)
        open_job(order, job, pending.price, wait);
    else
        close_job(order, job, wait);
    if (fits)
        claim_cards(order, job, pending.gpus);
    return others;
}

/* Where licences are no guard, the jobs put aside share what the others have left. */
static void open_rest(struct ordering *order)
{
    for (const struct aside *aside = order->aside; aside < order->aside + order->aside_count;
         aside++) {
        job_record_t *job = aside->job;

        if (!job)
            continue;
        if (!charge_fits(order->taken, aside->price)) {
            close_job(order, job, job_wait(job, order->now));
            continue;
        }
        split_if_unguarded(order, job);
        open_job(order, job, aside->price, job_wait(job, order->now));
        order->taken = charge_sum(order->taken, aside->price);
        charged_jobs_add(&order->owner->ahead, job->job_id, aside->price);
    }
}

static bool is_het_and_due(job_record_t *job, time_t now)
{
    if (!job->het_job_id || charge_is_none(gate_whole_charge(job)))
        return false;

    const enum job_wait wait = job_wait(job, now);
    return wait == JOB_WAITS_FOR_NOTHING || wait == JOB_WAITS_FOR_SLURM;
}

bool start_order_apply(struct plugin *plugin, struct owner *owner, const struct waiting_job *jobs,
                       size_t count, time_t now)
{
    const struct charge held = charged_jobs_sum(&owner->holding);
    struct ordering order = {plugin, owner, now, .is_complete = true, .held = held, .taken = held};

    gpu_claims_drop_found(&plugin->claims, jobs->uid);
    owner->ahead = (struct charged_jobs){0};
    owner->is_unguarded = owner->seat == 0;
    for (size_t i = 0; i < count && !owner->is_unguarded; i++)
        owner->is_unguarded = is_het_and_due(jobs[i].job, now);

    for (size_t i = 0; i < count; i++)
        for (job_record_t *job = jobs[i].job; job;)
            job = place(&order, job);
    open_rest(&order);
    return order.is_complete;
}
