#include "job_submit/model/fit.h"

#include "common/slurm/nodelist.h"
#include "job_submit/model/constraint.h"
#include "job_submit/model/node_capacity.h"

struct search {
    const struct placement *placement;
    const struct partition *partition;
    struct where where;
    struct node_capacity *capacities;
    size_t count;
};

static bool is_searched(const struct search *search, size_t k)
{
    const struct kind_match *match = &search->placement->matches[k];
    const struct cluster *cluster = search->placement->cluster;

    if (match->usable <= 0 || !match->matches || !search->partition->has_kind[k] ||
        (search->where.kinds && !search->where.kinds[k]))
        return false;
    for (size_t i = 0; search->where.card && i < cluster->kinds[k].slot_count; i++)
        if (&cluster->cards[cluster->kinds[k].slots[i].card] == search->where.card)
            return true;
    return !search->where.card;
}

static bool make_capacity(const struct search *search, const struct node_kind *kind,
                          const struct node_free *spare, struct node_capacity *capacity)
{
    const struct job_terms terms = {search->placement, search->partition, search->where.card};

    return node_capacity_of(&terms, kind, spare, capacity);
}

static void add_idle_nodes(struct search *search, size_t k)
{
    const struct node_kind *kind = &search->placement->cluster->kinds[k];
    struct node_free spare = {.cpus = kind->spec.cpus, .memory = kind->spec.memory, .idle = true};
    struct node_capacity *capacity = &search->capacities[search->count];

    for (size_t i = 0; i < kind->slot_count; i++)
        spare.gpus[i] = kind->slots[i].count;
    if (make_capacity(search, kind, &spare, capacity)) {
        capacity->nodes = search->placement->matches[k].usable;
        capacity->listed = search->placement->matches[k].listed;
        search->count++;
    }
}

/* Slurm has not said where promised GPUs will be, so they come off the first nodes with any. */
static void subtract_promised(const struct search *search, const struct node_kind *kind,
                              struct node_free *spare, int64_t *promised)
{
    const struct cluster *cluster = search->placement->cluster;

    for (size_t i = 0; *promised > 0 && i < kind->slot_count; i++) {
        const bool is_wanted = &cluster->cards[kind->slots[i].card] == search->where.card;
        const int64_t kept = is_wanted ? lesser(*promised, spare->gpus[i]) : 0;

        spare->gpus[i] -= kept;
        spare->idle &= kept == 0;
        *promised -= kept;
    }
}

static void add_free_nodes(struct search *search, size_t k, const struct live *live,
                           int64_t *promised)
{
    const struct placement *placement = search->placement;
    const struct node_kind *kind = &placement->cluster->kinds[k];
    struct node_free rooms[ROOMS_MOST];
    const size_t count = live->rooms(live->data, k, rooms);

    for (size_t i = 0; i < count; i++) {
        const unsigned char marks = placement->marks ? placement->marks[rooms[i].node] : 0;
        struct node_capacity *capacity = &search->capacities[search->count];

        subtract_promised(search, kind, &rooms[i], promised);
        if (!(marks & ~NODE_LISTED) && make_capacity(search, kind, &rooms[i], capacity)) {
            capacity->nodes = 1;
            capacity->listed = marks == NODE_LISTED;
            search->count++;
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

/* Takes the listed nodes, then the largest. Gives how many it took, or 0 if they fall short. */
static int64_t fewest_nodes(struct search *search)
{
    const struct placement *placement = search->placement;
    const struct gpu_request *wanted = &placement->wanted;
    const int64_t least = greater(wanted->least_nodes, search->partition->min_nodes);
    const bool all_listed = placement->listed <= wanted->most_nodes;
    struct remainder left = {.tasks = wanted->tasks, .nodes = least};

    for (size_t i = 0; i < wanted->type_count; i++)
        left.gpus += wanted->by_type[i].per_job;
    for (size_t i = 0; i < search->count; i++) {
        if (all_listed)
            take(&left, &search->capacities[i], search->capacities[i].listed);
        else
            search->capacities[i].nodes = search->capacities[i].listed;
    }
    if (all_listed && least - left.nodes < placement->listed)
        return 0;

    while (left.tasks > 0 || left.gpus > 0 || left.nodes > 0) {
        struct node_capacity *const end = search->capacities + search->count, *best = NULL;

        for (struct node_capacity *next = search->capacities; next < end; next++)
            if (next->nodes > 0 && (!best || nodes_for(left, next) < nodes_for(left, best)))
                best = next;
        if (!best)
            return 0;
        /* All that are like it at once, or thousands of nodes would take quadratic time. */
        for (struct node_capacity *next = best; next < end; next++)
            if (next->tasks == best->tasks && next->gpus == best->gpus)
                take(&left, next, lesser(next->nodes, greater(nodes_for(left, next), left.nodes)));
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
    struct search search = {.placement = placement, .where = where, .capacities = few};
    size_t most = 0;
    int64_t fewest = 0;

    for (size_t k = 0; k < kind_count; k++)
        if (!where.kinds || where.kinds[k])
            most += live ? (size_t)lesser(placement->matches[k].usable, ROOMS_MOST) : 1;
    if (most >= COUNT_OF(few))
        search.capacities = arena_array(arena, most + 1, sizeof(struct node_capacity));

    for (size_t p = 0; search.capacities && p < placement->partition_count; p++) {
        int64_t promised = live && live->gpus_promised && where.card
                               ? live->gpus_promised(live->data, where.card->type)
                               : 0;
        search.partition = placement->partitions[p];
        search.count = 0;
        if (is_ruled_out(placement, search.partition))
            continue;
        for (size_t k = 0; k < kind_count; k++) {
            if (!is_searched(&search, k))
                continue;
            if (live)
                add_free_nodes(&search, k, live, &promised);
            else
                add_idle_nodes(&search, k);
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
    /* With --gpus, --ntasks-per-gpu overrides --ntasks, whose CPUs remain and bring more nodes. */
    const bool has_extra_cpus =
        job->tasks_per_gpu > 0 &&
        job->cpus > count_product(placement->wanted.tasks, given_or(job->cpus_per_task, 1));

    if (constraint_has_count(job->constraint) || nodelist_has_function(job->nodelist) ||
        nodelist_has_function(job->exclude) || has_extra_cpus)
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
    struct search search = {.placement = placement, .capacities = &capacity};

    for (size_t p = 0; p < placement->partition_count && search.count == 0; p++) {
        search.partition = placement->partitions[p];
        if (!is_ruled_out(placement, search.partition) && is_searched(&search, kind))
            add_idle_nodes(&search, kind);
    }
    return search.count > 0;
}
