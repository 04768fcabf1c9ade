#include "job_submit/model/fit.h"

#include "common/slurm/nodelist.h"
#include "job_submit/model/constraint.h"
#include "job_submit/model/node_capacity.h"

struct search {
    const struct placement *placement;
    const struct partition *partition;
    struct where where;
    struct node_capacity *offers;
    size_t node_capacity_count;
};

static bool has_card(const struct cluster *cluster, const struct node_kind *kind,
                     const struct card *card)
{
    for (size_t i = 0; i < kind->slot_count; i++)
        if (&cluster->cards[kind->slots[i].card] == card)
            return true;
    return false;
}

static struct node_free idle_room(const struct node_kind *kind)
{
    struct node_free room = {.cpus = kind->spec.cpus, .memory = kind->spec.memory, .idle = true};

    for (size_t i = 0; i < kind->slot_count; i++)
        room.gpus[i] = kind->slots[i].count;
    return room;
}

static bool is_searched(const struct search *search, size_t k)
{
    const struct placement *placement = search->placement;
    const struct cluster *cluster = placement->cluster;

    return placement->matches[k].usable > 0 && placement->matches[k].matches &&
           search->partition->has_kind[k] && (!search->where.kinds || search->where.kinds[k]) &&
           (!search->where.card || has_card(cluster, &cluster->kinds[k], search->where.card));
}

static bool make_capacity(const struct search *search, const struct node_kind *kind,
                          const struct node_free *room, struct node_capacity *capacity)
{
    const struct terms terms = {search->placement, search->partition, search->where.card};

    return node_capacity_of(&terms, kind, room, capacity);
}

static void node_capacity_idle(struct search *search, size_t k)
{
    const struct node_kind *kind = &search->placement->cluster->kinds[k];
    const struct node_free room = idle_room(kind);
    struct node_capacity *capacity = &search->offers[search->node_capacity_count];

    if (make_capacity(search, kind, &room, capacity)) {
        capacity->nodes = search->placement->matches[k].usable;
        capacity->listed = search->placement->matches[k].listed;
        search->node_capacity_count++;
    }
}

/*
 * Slurm has not said where promised GPUs will be, so they come off the first nodes that have any.
 */
static void keep_promises(const struct search *search, const struct node_kind *kind,
                          struct node_free *room, int64_t *promised)
{
    const struct cluster *cluster = search->placement->cluster;

    for (size_t i = 0; *promised > 0 && i < kind->slot_count; i++) {
        const bool is_wanted = &cluster->cards[kind->slots[i].card] == search->where.card;
        const int64_t kept = is_wanted ? lesser(*promised, room->gpus[i]) : 0;

        room->gpus[i] -= kept;
        room->idle &= kept == 0;
        *promised -= kept;
    }
}

static void node_capacity_free(struct search *search, size_t k, const struct live *live,
                               int64_t *promised)
{
    const struct placement *placement = search->placement;
    const struct node_kind *kind = &placement->cluster->kinds[k];
    struct node_free rooms[ROOMS_MOST];
    const size_t count = live->rooms(live->data, k, rooms);

    for (size_t i = 0; i < count; i++) {
        const unsigned char marks = placement->marks ? placement->marks[rooms[i].node] : 0;
        struct node_capacity *capacity = &search->offers[search->node_capacity_count];

        keep_promises(search, kind, &rooms[i], promised);
        if (!(marks & ~NODE_LISTED) && make_capacity(search, kind, &rooms[i], capacity)) {
            capacity->nodes = 1;
            capacity->listed = marks == NODE_LISTED;
            search->node_capacity_count++;
        }
    }
}

/* What is still to be placed. */
struct remainder {
    int64_t tasks, gpus, nodes;
};

static void take(struct remainder *left, struct node_capacity *capacity, int64_t nodes)
{
    left->tasks -= count_product(capacity->tasks, nodes);
    left->gpus -= count_product(capacity->gpus, nodes);
    left->nodes -= nodes;
    capacity->nodes -= nodes;
}

/* How many nodes like the capacity's it would take to place the rest. */
static int64_t nodes_for(struct remainder left, const struct node_capacity *capacity)
{
    return greater(count_quotient(greater(left.tasks, 0), capacity->tasks),
                   left.gpus > 0 ? count_quotient(left.gpus, given_or(capacity->gpus, 1)) : 0);
}

static struct node_capacity *best_capacity(const struct search *search, struct remainder left)
{
    struct node_capacity *best = NULL;

    for (struct node_capacity *capacity = search->offers;
         capacity < search->offers + search->node_capacity_count; capacity++)
        if (capacity->nodes > 0 && (!best || nodes_for(left, capacity) < nodes_for(left, best)))
            best = capacity;
    return best;
}

/* All in one pass, or a job of thousands of nodes would take quadratic time. */
static void take_alike(const struct search *search, struct remainder *left,
                       struct node_capacity *first)
{
    for (struct node_capacity *capacity = first;
         capacity < search->offers + search->node_capacity_count; capacity++)
        if (capacity->tasks == first->tasks && capacity->gpus == first->gpus)
            take(left, capacity,
                 lesser(capacity->nodes, greater(nodes_for(*left, capacity), left->nodes)));
}

/*
 * Takes the listed nodes, then the roomiest. Gives how many it took, or 0 if they do not suffice.
 */
static int64_t fewest_nodes(struct search *search)
{
    const struct placement *placement = search->placement;
    const struct gpu_request *wanted = &placement->wanted;
    const int64_t least = greater(wanted->least_nodes, search->partition->min_nodes);
    const bool all_listed = placement->listed <= wanted->most_nodes;
    struct remainder left = {.tasks = wanted->tasks, .nodes = least};

    for (size_t i = 0; i < wanted->ask_count; i++)
        left.gpus += wanted->asks[i].per_job;
    for (size_t i = 0; i < search->node_capacity_count; i++) {
        if (all_listed)
            take(&left, &search->offers[i], search->offers[i].listed);
        else
            search->offers[i].nodes = search->offers[i].listed;
    }
    if (all_listed && least - left.nodes < placement->listed)
        return 0;

    while (left.tasks > 0 || left.gpus > 0 || left.nodes > 0) {
        struct node_capacity *capacity = best_capacity(search, left);

        if (!capacity)
            return 0;
        take_alike(search, &left, capacity);
    }
    const int64_t nodes = least - left.nodes;
    const int64_t most = lesser(greater(wanted->most_nodes, least), search->partition->max_nodes);
    return nodes <= lesser(most, given_or(placement->job->max_nodes, UNLIMITED)) ? nodes : 0;
}

static bool has_time_for(const struct request *job, const struct partition *partition)
{
    return given_or(job->time_min, given_or(job->time_limit, 0)) <= partition->max_time;
}

/* A time that suits no partition is Slurm's to complain about, and rules out none of them here. */
static bool is_ruled_out(const struct placement *placement, const struct partition *partition)
{
    for (size_t p = 0; p < placement->partition_count; p++)
        if (has_time_for(placement->job, placement->partitions[p]))
            return !has_time_for(placement->job, partition);
    return false;
}

static int64_t search_partitions(const struct placement *placement, struct where where,
                                 const struct live *live, struct arena *arena)
{
    const size_t kind_count = placement->cluster->kind_count;
    struct node_capacity few[2 * ROOMS_MOST];
    struct search search = {.placement = placement, .where = where, .offers = few};
    size_t most_offers = 0;
    int64_t fewest = 0;

    for (size_t k = 0; k < kind_count; k++)
        if (!where.kinds || where.kinds[k])
            most_offers += live ? (size_t)lesser(placement->matches[k].usable, ROOMS_MOST) : 1;
    if (most_offers >= COUNT_OF(few))
        search.offers = arena_array(arena, most_offers + 1, sizeof(struct node_capacity));

    for (size_t p = 0; search.offers && p < placement->partition_count; p++) {
        int64_t promised = live && live->gpus_promised && where.card
                               ? live->gpus_promised(live->data, where.card->type)
                               : 0;
        search.partition = placement->partitions[p];
        search.node_capacity_count = 0;
        if (is_ruled_out(placement, search.partition))
            continue;
        for (size_t k = 0; k < kind_count; k++) {
            if (!is_searched(&search, k))
                continue;
            if (live)
                node_capacity_free(&search, k, live, &promised);
            else
                node_capacity_idle(&search, k);
        }
        const int64_t nodes = fewest_nodes(&search);
        if (nodes > 0 && (fewest == 0 || nodes < fewest))
            fewest = nodes;
    }
    return fewest;
}

int64_t fit_nodes(const struct placement *placement, struct where where, struct arena *arena)
{
    return search_partitions(placement, where, NULL, arena);
}

/* With --gpus, --ntasks-per-gpu overrides --ntasks. Its CPUs remain, and Slurm adds nodes for them.
 */
static bool has_cpus_for_lost_tasks(const struct placement *placement)
{
    const struct request *job = placement->job;

    return job->tasks_per_gpu > 0 &&
           job->cpus > count_product(placement->wanted.tasks, given_or(job->cpus_per_task, 1));
}

/*
 * The fewest free nodes that would hold the job with no card chosen for it. One that needs a size
 * must have one chosen, so for it only single cards compare.
 */
static int64_t nodes_with_any_card(const struct placement *placement, const struct live *live,
                                   struct arena *arena)
{
    const struct cluster *cluster = placement->cluster;
    int64_t fewest = UNLIMITED;

    if (placement->wanted.gpu_memory == 0)
        return given_or(search_partitions(placement, (struct where){0}, live, arena), UNLIMITED);
    for (const struct card *card = cluster->cards; card < cluster->cards + cluster->card_count;
         card++) {
        const int64_t nodes =
            search_partitions(placement, (struct where){.card = card}, live, arena);

        fewest = lesser(fewest, given_or(nodes, UNLIMITED));
    }
    return fewest;
}

int64_t fit_now(const struct placement *placement, struct where where, const struct live *live,
                struct arena *arena)
{
    const struct request *job = placement->job;

    if (constraint_has_count(job->constraint) || nodelist_has_function(job->nodelist) ||
        nodelist_has_function(job->exclude) || has_cpus_for_lost_tasks(placement))
        return 0;

    const struct live *known = live->rooms ? live : NULL;
    const int64_t nodes = search_partitions(placement, where, known, arena);

    if (where.card && nodes > placement->wanted.least_nodes &&
        nodes > nodes_with_any_card(placement, known, arena))
        return 0;
    return nodes > 1 && constraint_has_choice(job->constraint) ? 0 : nodes;
}

bool fit_kind(const struct placement *placement, size_t kind)
{
    struct node_capacity capacity;
    struct search search = {.placement = placement, .offers = &capacity};

    for (size_t p = 0; p < placement->partition_count && search.node_capacity_count == 0; p++) {
        search.partition = placement->partitions[p];
        if (!is_ruled_out(placement, search.partition) && is_searched(&search, kind))
            node_capacity_idle(&search, kind);
    }
    return search.node_capacity_count > 0;
}
