#include "job_submit/facts/fit.h"

#include "job_submit/facts/constraint.h"
#include "job_submit/facts/tres.h"

/* What each of some nodes can take of the job. */
struct offer {
    int64_t tasks, gpus;
    int64_t nodes, listed;
};

struct search {
    const struct placement *placement;
    const struct partition *partition;
    struct where where;
    struct offer *offers;
    size_t offer_count;
};

static int64_t gpus_for(const struct search *search, const struct node_kind *kind,
                        const struct room *room, const struct ask *ask)
{
    const struct placement *placement = search->placement;
    const struct card *wanted = search->where.card;
    const struct slice type = ask->type.length > 0 ? ask->type : slice_of(placement->job->card);
    int64_t gpus = 0;

    for (size_t i = 0; i < kind->slot_count; i++) {
        const struct card *card = &placement->cluster->cards[kind->slots[i].card];

        if (card->memory < placement->demand.gpu_memory)
            continue;
        if (wanted ? card == wanted : type.length == 0 || slice_is(type, card->type))
            gpus += room->gpus[i];
    }
    return gpus;
}

static bool has_card(const struct cluster *cluster, const struct node_kind *kind,
                     const struct card *card)
{
    for (size_t i = 0; i < kind->slot_count; i++)
        if (&cluster->cards[kind->slots[i].card] == card)
            return true;
    return false;
}

static bool has_gpu_shares(const struct node_kind *kind)
{
    struct slice rest = slice_of(kind->spec.gres);
    struct tres entry;

    while (tres_next(&rest, &entry))
        if (tres_is_gpu_share(&entry))
            return true;
    return false;
}

/* Only an untyped request can be steered past a card that is too small, within a node. */
static bool risks_small_card(const struct placement *placement, const struct node_kind *kind)
{
    const struct demand *demand = &placement->demand;

    if ((demand_is_untyped(demand) && !placement->exclusive) ||
        (demand->ask_count == 0 && !demand->shares_gpu))
        return false;
    for (size_t i = 0; i < kind->slot_count; i++) {
        const struct card *card = &placement->cluster->cards[kind->slots[i].card];

        if (card->memory < demand->gpu_memory && placement_may_get(placement, card))
            return true;
    }
    return false;
}

/* The CPUs that the job could use there, given the threads and the memory that it wants of each. */
static int64_t usable_cpus(const struct search *search, const struct node_kind *kind,
                           const struct room *room)
{
    const struct request *job = search->placement->job;
    const int64_t threads = kind->spec.threads_per_core;
    int64_t cpus = lesser(room->cpus, search->partition->max_cpus_per_node);

    if (job->threads_per_core > 0 && job->threads_per_core < threads)
        cpus = cpus / threads * job->threads_per_core;
    if (job->mem_per_cpu > 0 && job->mem_per_cpu != UNLIMITED) {
        /* Above the partition's MaxMemPerCPU, Slurm gives a task more CPUs instead. */
        cpus /= count_quotient(job->mem_per_cpu, given_or(search->partition->max_mem_per_cpu, 1));
        cpus = lesser(cpus, room->memory / job->mem_per_cpu);
    }
    return cpus;
}

static int64_t tasks_for_cpus(const struct search *search, const struct node_kind *kind,
                              int64_t cpus)
{
    const struct request *job = search->placement->job;
    const int64_t cores = count_quotient(kind->spec.cpus, kind->spec.threads_per_core);
    const int64_t per_core = given_or(
        job->tasks_per_core, search->placement->cluster->one_task_per_core ? 1 : UNLIMITED);
    int64_t tasks = cpus / given_or(job->cpus_per_task, 1);

    if (job->overcommit == 1 && tasks > 0)
        return COUNT_MOST;
    tasks = lesser(tasks, count_product(cores, per_core));
    return lesser(tasks,
                  count_product(kind->spec.sockets, given_or(job->tasks_per_socket, UNLIMITED)));
}

/* Narrows an offer to what the node's GPUs allow. */
static bool offer_gpus(const struct search *search, const struct node_kind *kind,
                       const struct room *room, int64_t cpus, struct offer *offer)
{
    const struct request *job = search->placement->job;
    const struct demand *demand = &search->placement->demand;
    const int64_t affordable = lesser(job->cpus_per_gpu > 0 ? cpus / job->cpus_per_gpu : UNLIMITED,
                                      job->mem_per_gpu > 0 && job->mem_per_gpu != UNLIMITED
                                          ? room->memory / job->mem_per_gpu
                                          : UNLIMITED);

    for (size_t i = 0; i < demand->ask_count; i++) {
        const struct ask *ask = &demand->asks[i];
        const int64_t gpus = lesser(gpus_for(search, kind, room, ask), affordable);
        const int64_t each =
            greater(ask->per_node, count_product(ask->per_socket, demand->sockets));
        const int64_t used = given_or(each, gpus);

        if (gpus < greater(each, 1))
            return false;
        if (ask->per_task > 0)
            offer->tasks = lesser(offer->tasks, used / ask->per_task);
        if (job->tasks_per_gpu > 0)
            offer->tasks = lesser(offer->tasks, count_product(used, job->tasks_per_gpu));
        offer->gpus += lesser(used, ask->per_job);
    }
    return (!demand->shares_gpu || has_gpu_shares(kind)) &&
           !risks_small_card(search->placement, kind);
}

static bool make_offer(const struct search *search, const struct node_kind *kind,
                       const struct room *room, struct offer *offer)
{
    const struct placement *placement = search->placement;
    const struct request *job = placement->job;
    const bool all_memory = job->mem_per_node == UNLIMITED || job->mem_per_cpu == UNLIMITED;
    const int64_t cpus = usable_cpus(search, kind, room);

    if ((placement->exclusive || all_memory) && !room->idle)
        return false;
    if ((!all_memory && job->mem_per_node > room->memory) || job->cpus_per_node > cpus ||
        job->sockets_per_node > kind->spec.sockets ||
        job->threads_per_core > kind->spec.threads_per_core)
        return false;

    *offer = (struct offer){.tasks = tasks_for_cpus(search, kind, cpus)};
    if (!offer_gpus(search, kind, room, cpus, offer) ||
        offer->tasks < lesser(given_or(job->tasks_per_node, 1), placement->demand.tasks))
        return false;
    offer->tasks = lesser(offer->tasks, given_or(job->tasks_per_node, UNLIMITED));
    return true;
}

static struct room idle_room(const struct node_kind *kind)
{
    struct room room = {.cpus = kind->spec.cpus, .memory = kind->spec.memory, .idle = true};

    for (size_t i = 0; i < kind->slot_count; i++)
        room.gpus[i] = kind->slots[i].count;
    return room;
}

static bool is_searched(const struct search *search, size_t k)
{
    const struct placement *placement = search->placement;
    const struct cluster *cluster = placement->cluster;

    return placement->standings[k].open > 0 && placement->standings[k].matches &&
           search->partition->has_kind[k] && (!search->where.kinds || search->where.kinds[k]) &&
           (!search->where.card || has_card(cluster, &cluster->kinds[k], search->where.card));
}

static void offer_idle(struct search *search, size_t k)
{
    const struct node_kind *kind = &search->placement->cluster->kinds[k];
    const struct room room = idle_room(kind);
    struct offer *offer = &search->offers[search->offer_count];

    if (make_offer(search, kind, &room, offer)) {
        offer->nodes = search->placement->standings[k].open;
        offer->listed = search->placement->standings[k].listed;
        search->offer_count++;
    }
}

/* Slurm has not said where promised GPUs will be, so they come off the first nodes that have any.
 */
static void keep_promises(const struct search *search, const struct node_kind *kind,
                          struct room *room, int64_t *promised)
{
    const struct cluster *cluster = search->placement->cluster;

    for (size_t i = 0; i<kind->slot_count && * promised> 0; i++) {
        const int64_t kept = &cluster->cards[kind->slots[i].card] == search->where.card
                                 ? lesser(*promised, room->gpus[i])
                                 : 0;
        room->gpus[i] -= kept;
        room->idle &= kept == 0;
        *promised -= kept;
    }
}

static void offer_free(struct search *search, size_t k, const struct live *live, int64_t *promised)
{
    const struct placement *placement = search->placement;
    const struct node_kind *kind = &placement->cluster->kinds[k];
    struct room rooms[ROOMS_MOST];
    const size_t count = live->rooms(live->data, k, rooms);

    for (size_t i = 0; i < count; i++) {
        const unsigned char marks = placement->marks ? placement->marks[rooms[i].node] : 0;
        struct offer *offer = &search->offers[search->offer_count];

        keep_promises(search, kind, &rooms[i], promised);
        if (!(marks & ~NODE_LISTED) && make_offer(search, kind, &rooms[i], offer)) {
            offer->nodes = 1;
            offer->listed = marks == NODE_LISTED;
            search->offer_count++;
        }
    }
}

/* What is still to be placed. */
struct remainder {
    int64_t tasks, gpus, nodes;
};

static void take(struct remainder *left, struct offer *offer, int64_t nodes)
{
    left->tasks -= count_product(offer->tasks, nodes);
    left->gpus -= count_product(offer->gpus, nodes);
    left->nodes -= nodes;
    offer->nodes -= nodes;
}

/* How many nodes like the offer's it would take to place the rest. */
static int64_t nodes_for(struct remainder left, const struct offer *offer)
{
    return greater(count_quotient(greater(left.tasks, 0), offer->tasks),
                   left.gpus > 0 ? count_quotient(left.gpus, given_or(offer->gpus, 1)) : 0);
}

static struct offer *best_offer(const struct search *search, struct remainder left)
{
    struct offer *best = NULL;

    for (struct offer *offer = search->offers; offer < search->offers + search->offer_count;
         offer++)
        if (offer->nodes > 0 && (!best || nodes_for(left, offer) < nodes_for(left, best)))
            best = offer;
    return best;
}

/* All in one pass, or a job of thousands of nodes would take quadratic time. */
static void take_alike(const struct search *search, struct remainder *left, struct offer *first)
{
    for (struct offer *offer = first; offer < search->offers + search->offer_count; offer++)
        if (offer->tasks == first->tasks && offer->gpus == first->gpus)
            take(left, offer, lesser(offer->nodes, greater(nodes_for(*left, offer), left->nodes)));
}

/* Takes the listed nodes, then the roomiest. Gives how many it took, or 0 if they do not suffice.
 */
static int64_t fewest_nodes(struct search *search)
{
    const struct placement *placement = search->placement;
    const struct demand *demand = &placement->demand;
    const int64_t least = greater(demand->least_nodes, search->partition->min_nodes);
    const bool all_listed = placement->listed <= demand->most_nodes;
    struct remainder left = {.tasks = demand->tasks, .nodes = least};

    for (size_t i = 0; i < demand->ask_count; i++)
        left.gpus += demand->asks[i].per_job;
    for (size_t i = 0; i < search->offer_count; i++) {
        if (all_listed)
            take(&left, &search->offers[i], search->offers[i].listed);
        else
            search->offers[i].nodes = search->offers[i].listed;
    }
    if (all_listed && least - left.nodes < placement->listed)
        return 0;

    while (left.tasks > 0 || left.gpus > 0 || left.nodes > 0) {
        struct offer *offer = best_offer(search, left);

        if (!offer)
            return 0;
        take_alike(search, &left, offer);
    }
    const int64_t nodes = least - left.nodes;
    const int64_t most = lesser(greater(demand->most_nodes, least), search->partition->max_nodes);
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
    struct offer few[2 * ROOMS_MOST];
    struct search search = {.placement = placement, .where = where, .offers = few};
    size_t most_offers = 0;
    int64_t fewest = 0;

    for (size_t k = 0; k < kind_count; k++)
        most_offers += live ? (size_t)lesser(placement->standings[k].open, ROOMS_MOST) : 1;
    if (most_offers >= COUNT_OF(few))
        search.offers = arena_array(arena, most_offers + 1, sizeof(struct offer));

    for (size_t p = 0; search.offers && p < placement->partition_count; p++) {
        int64_t promised = live && live->gpus_promised && where.card
                               ? live->gpus_promised(live->data, where.card->type)
                               : 0;
        search.partition = placement->partitions[p];
        search.offer_count = 0;
        if (is_ruled_out(placement, search.partition))
            continue;
        for (size_t k = 0; k < kind_count; k++) {
            if (!is_searched(&search, k))
                continue;
            if (live)
                offer_free(&search, k, live, &promised);
            else
                offer_idle(&search, k);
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

bool fit_now(const struct placement *placement, struct where where, const struct live *live,
             struct arena *arena)
{
    return constraint_is_plain(placement->job->constraint) &&
           search_partitions(placement, where, live->rooms ? live : NULL, arena) > 0;
}

bool fit_kind(const struct placement *placement, size_t kind)
{
    struct offer offer;
    struct search search = {.placement = placement, .offers = &offer};

    for (size_t p = 0; p < placement->partition_count && search.offer_count == 0; p++) {
        search.partition = placement->partitions[p];
        if (!is_ruled_out(placement, search.partition) && is_searched(&search, kind))
            offer_idle(&search, kind);
    }
    return search.offer_count > 0;
}
