#include "job_submit/model/placement.h"

#include <string.h>

#include "common/slurm/nodelist.h"
#include "common/slurm/tres.h"
#include "job_submit/model/constraint.h"

struct marking {
    const struct cluster *cluster;
    unsigned char *marks;
    unsigned char set, clear;
    int64_t count;
};

static bool mark_node(const char *name, void *data)
{
    struct marking *marking = data;
    const struct node *node = cluster_node(marking->cluster, name);

    if (node) {
        unsigned char *mark = &marking->marks[node - marking->cluster->nodes];

        marking->count += !(*mark & marking->set);
        *mark = (*mark | marking->set) & ~marking->clear;
    }
    return true;
}

/* Gives how many nodes it marked. Slurm will refuse a list that is invalid. */
static int64_t mark(struct marking marking, const char *list)
{
    if (list)
        nodelist_each(list, mark_node, &marking);
    return marking.count;
}

/* With --contiguous, Slurm also takes the nodes between the listed ones. Gives how many. */
static int64_t mark_gaps(unsigned char *marks, size_t node_count)
{
    size_t first = 0;
    size_t end = node_count;
    int64_t count = 0;

    while (first < end && !(marks[first] & NODE_LISTED))
        first++;
    while (end > first && !(marks[end - 1] & NODE_LISTED))
        end--;
    for (size_t i = first; i < end; i++) {
        count += !(marks[i] & NODE_LISTED);
        marks[i] |= NODE_LISTED;
    }
    return count;
}

static void mark_nodes(struct placement *placement, struct arena *arena)
{
    const struct request *job = placement->job;
    const struct cluster *cluster = placement->cluster;
    const char *const lists[] = {job->exclude, job->avoided, job->nodelist, job->reserved_nodes};

    if (memcmp(lists, placement->marked, sizeof(lists)) == 0)
        return;
    memcpy(placement->marked, lists, sizeof(lists));
    unsigned char *marks = placement->marks = arena_array(arena, cluster->node_count, 1);
    if (!marks)
        return;

    if (job->reserved_nodes)
        memset(marks, NODE_UNRESERVED, cluster->node_count);
    mark((struct marking){cluster, marks, .clear = NODE_UNRESERVED}, job->reserved_nodes);
    mark((struct marking){cluster, marks, .set = NODE_BARRED}, job->exclude);
    mark((struct marking){cluster, marks, .set = NODE_BARRED}, job->avoided);
    placement->listed = mark((struct marking){cluster, marks, .set = NODE_LISTED},
                             nodelist_has_function(job->nodelist) ? NULL : job->nodelist);
    if (job->contiguous == 1)
        placement->listed += mark_gaps(marks, cluster->node_count);
}

/* One exclusive partition is enough: Slurm keeps the job exclusive when it tries the next. */
static void find_partitions(struct placement *placement, struct arena *arena)
{
    const struct cluster *cluster = placement->cluster;

    placement->partitions = arena_array(arena, cluster->partition_count, sizeof(void *));
    for (size_t p = 0; placement->partitions && p < cluster->partition_count; p++) {
        const struct partition *partition = &cluster->partitions[p];

        if (slice_listed(slice_of(partition->name), placement->job->partitions)) {
            placement->partitions[placement->partition_count++] = partition;
            placement->exclusive |= partition->exclusive;
        }
    }
}

static void count_open(const struct placement *placement, size_t k)
{
    const struct node_kind *kind = &placement->cluster->kinds[k];
    struct kind_match *match = &placement->matches[k];

    match->open = match->listed = 0;
    for (size_t p = 0; p < placement->partition_count; p++)
        if (placement->partitions[p]->has_kind[k])
            match->open = (int64_t)kind->count;
    match->usable = match->open;
    for (size_t i = 0, count = (size_t)match->open; placement->marks && i < count; i++) {
        const unsigned char marks = placement->marks[kind->members[i]];

        match->open -= (marks & NODE_BARRED) != 0;
        match->usable -= (marks & (NODE_BARRED | NODE_UNRESERVED)) != 0;
        match->listed += marks == NODE_LISTED;
    }
}

static void match_features(struct placement *placement, struct arena *arena)
{
    const struct request *job = placement->job;
    const struct features *features = &placement->cluster->features;
    const struct constraint_match required = constraint_match(job->constraint, features, arena);
    const struct constraint_match preferred = constraint_match(job->prefer, features, arena);

    for (size_t k = 0; k < placement->cluster->kind_count; k++) {
        struct kind_match *match = &placement->matches[k];

        match->matches = constraint_is_met(required, k);
        match->possible =
            constraint_allows(required, k) || (job->prefer && constraint_allows(preferred, k));
    }
    placement->constraint = job->constraint;
    placement->prefer = job->prefer;
}

/* A QOS can lift a partition's MaxNodes, so that narrows nothing. */
static void widen_wanted(struct placement *placement)
{
    const struct request *job = placement->job;
    const struct cluster *cluster = placement->cluster;
    struct gpu_request *wanted = &placement->wanted;

    for (size_t k = 0; job->tres_per_socket && k < cluster->kind_count; k++)
        if (cluster->kinds[k].gpus > 0 && placement->matches[k].open > 0)
            wanted->most_sockets = greater(wanted->most_sockets, cluster->kinds[k].spec.sockets);

    for (size_t p = 0; p < placement->partition_count; p++) {
        const struct partition *partition = placement->partitions[p];

        wanted->forced_nodes =
            greater(wanted->forced_nodes,
                    lesser(partition->min_nodes, given_or(job->max_nodes, UNLIMITED)));
        /* Memory above MaxMemPerCPU comes with more CPUs. */
        if (job->mem_per_node > 0 && job->mem_per_node != UNLIMITED)
            wanted->cpus_per_node = greater(
                wanted->cpus_per_node,
                count_quotient(job->mem_per_node, given_or(partition->max_mem_per_cpu, UNLIMITED)));
    }
}

int placement_update(struct placement *placement, struct arena *arena)
{
    const struct request *job = placement->job;

    placement->partition_count = 0;
    placement->exclusive = job->exclusive == 1;
    find_partitions(placement, arena);
    mark_nodes(placement, arena);
    if (job->constraint != placement->constraint || job->prefer != placement->prefer)
        match_features(placement, arena);
    if (arena->failed)
        return -1;

    for (size_t k = 0; k < placement->cluster->kind_count; k++)
        count_open(placement, k);
    gpu_request_init(&placement->wanted, job,
                     nodelist_has_function(job->nodelist) ? (int64_t)placement->cluster->node_count
                                                          : placement->listed);
    widen_wanted(placement);
    return 0;
}

int placement_init(struct placement *placement, const struct request *job,
                   const struct cluster *cluster, struct arena *arena)
{
    placement->job = job;
    placement->cluster = cluster;
    placement->marks = NULL;
    placement->listed = 0;
    memset(placement->marked, 0, sizeof(placement->marked));
    placement->matches = arena_array(arena, cluster->kind_count, sizeof(struct kind_match));
    if (!placement->matches)
        return -1;
    match_features(placement, arena);
    return placement_update(placement, arena);
}

int64_t placement_nodes(const struct placement *placement)
{
    const struct gpu_request *wanted = &placement->wanted;
    int64_t open = 0;

    for (size_t k = 0; k < placement->cluster->kind_count; k++)
        open += placement->matches[k].possible ? placement->matches[k].open : 0;
    return greater(wanted->forced_nodes, lesser(wanted->most_nodes, given_or(open, UNLIMITED)));
}

int64_t placement_gpus_asked(const struct placement *placement, bool count_shares)
{
    const struct gpu_request *wanted = &placement->wanted;
    const int64_t nodes = placement_nodes(placement);
    int64_t gpus = count_shares && wanted->shares_gpu ? nodes : 0;

    for (size_t i = 0; i < wanted->type_count; i++)
        gpus += gpu_request_gpus(wanted, placement->job, &wanted->by_type[i], nodes);
    return lesser(gpus, COUNT_MOST);
}

static bool is_known_type(const struct cluster *cluster, struct slice type)
{
    for (size_t i = 0; i < cluster->card_count; i++)
        if (slice_is(type, cluster->cards[i].type))
            return true;
    return false;
}

/* Slurm compares only checksums of types, so one that no card has may stand for any. */
static bool is_asked_for(const struct placement *placement, const struct card *card)
{
    const struct gpu_request *wanted = &placement->wanted;

    for (size_t i = 0; i < wanted->type_count; i++) {
        const struct slice named = wanted->by_type[i].type;
        const struct slice type = named.length > 0 ? named : slice_of(placement->job->card);

        if (type.length == 0 || slice_is(type, card->type) ||
            !is_known_type(placement->cluster, type))
            return true;
    }
    return wanted->shares_gpu;
}

bool placement_may_get(const struct placement *placement, const struct card *card)
{
    return placement->exclusive || is_asked_for(placement, card);
}

/* Slurm passes over a node that has none of the GPUs that are asked for. */
static bool could_be_used(const struct placement *placement, size_t k)
{
    const struct node_kind *kind = &placement->cluster->kinds[k];
    const struct kind_match *match = &placement->matches[k];

    if (!match->possible || match->open == 0)
        return false;
    for (size_t i = 0; i < kind->slot_count; i++)
        if (is_asked_for(placement, &placement->cluster->cards[kind->slots[i].card]))
            return true;
    return placement->wanted.type_count == 0 && !placement->wanted.shares_gpu;
}

/* All the GPUs of the listed nodes, and of the others that have the most. */
int64_t placement_whole_node_gpus(const struct placement *placement, const bool *kinds,
                                  int64_t nodes)
{
    const struct cluster *cluster = placement->cluster;
    const bool all_listed = placement->listed <= nodes; /* else Slurm chooses among them */
    int64_t gpus = 0;

    for (size_t k = 0; all_listed && k < cluster->kind_count; k++) {
        gpus += placement->matches[k].listed * cluster->kinds[k].gpus;
        nodes -= placement->matches[k].listed;
    }
    for (int64_t level = UNLIMITED, next = 0; nodes > 0 && level > 0; level = next, next = 0) {
        for (size_t k = 0; k < cluster->kind_count; k++) {
            const struct kind_match *match = &placement->matches[k];
            const bool counts = (!kinds || kinds[k]) && could_be_used(placement, k);
            const int64_t each = counts ? cluster->kinds[k].gpus : 0;
            const int64_t spare = all_listed ? match->open - match->listed : match->listed;
            const int64_t taken = each == level ? lesser(nodes, spare) : 0;

            gpus += taken * each;
            nodes -= taken;
            next = each < level ? greater(next, each) : next;
        }
    }
    return gpus;
}

/* What a Slurm that repeats --gpus on every node would add to those that are asked for. */
static int64_t repeated_gpus(const struct placement *placement)
{
    const struct gpu_request *wanted = &placement->wanted;
    const int64_t nodes = placement_nodes(placement);
    int64_t gpus = 0;

    for (const struct typed_gpus *typed = wanted->by_type;
         typed < wanted->by_type + wanted->type_count; typed++)
        if (nodes > typed->per_job && typed->per_node == 0)
            gpus += greater(count_product(typed->per_job, nodes) -
                                gpu_request_gpus(wanted, placement->job, typed, nodes),
                            0);
    return gpus;
}

int64_t placement_gpus(const struct placement *placement, bool count_shares)
{
    const int64_t gpus =
        lesser(placement_gpus_asked(placement, count_shares) +
                   (placement->cluster->repeats_gpus ? repeated_gpus(placement) : 0),
               COUNT_MOST);

    if (!placement->exclusive)
        return gpus;
    return greater(gpus, placement_whole_node_gpus(placement, NULL, placement_nodes(placement)));
}

int64_t placement_least_gpu_memory(const struct placement *placement)
{
    const struct cluster *cluster = placement->cluster;
    const bool only_listed = placement->listed >= placement_nodes(placement);
    int64_t least = UNLIMITED;

    for (size_t k = 0; k < cluster->kind_count; k++) {
        if (!could_be_used(placement, k) || (only_listed && placement->matches[k].listed == 0))
            continue;
        for (size_t i = 0; i < cluster->kinds[k].slot_count; i++) {
            const struct card *card = &cluster->cards[cluster->kinds[k].slots[i].card];

            if (placement_may_get(placement, card))
                least = lesser(least, card->memory);
        }
    }
    return least == UNLIMITED ? UNSET : least;
}

/* The list of the nodes of a kind, or with NULL of all kinds, that lack the `unwanted` marks. */
static const char *list_nodes(const struct cluster *cluster, const struct node_kind *kind,
                              const unsigned char *marks, unsigned char unwanted,
                              struct arena *arena)
{
    const size_t count = kind ? kind->count : cluster->node_count;
    const char **names = arena_array(arena, count, sizeof(*names));
    struct text list = {0};
    size_t found = 0;

    for (size_t i = 0; names && i < count; i++) {
        const size_t node = kind ? kind->members[i] : i;

        if (!(marks[node] & unwanted))
            names[found++] = cluster->nodes[node].name;
    }
    if (found == 0)
        return NULL;
    nodelist_compress(names, found, &list);
    return arena_adopt(arena, &list);
}

const char *placement_others(const struct placement *placement, const bool *keep,
                             struct arena *arena)
{
    const struct cluster *cluster = placement->cluster;
    struct text list = {0};

    for (size_t k = 0; k < cluster->kind_count; k++) {
        const struct node_kind *kind = &cluster->kinds[k];
        const struct kind_match *match = &placement->matches[k];

        if (keep[k] || !could_be_used(placement, k))
            continue;
        const char *nodes = match->open == (int64_t)kind->count
                                ? kind->spec.name
                                : list_nodes(cluster, kind, placement->marks, NODE_BARRED, arena);
        text_printf(&list, "%s%s", list.length > 0 ? "," : "", slice_of(nodes).start);
    }
    return list.length > 0 || list.failed ? arena_adopt(arena, &list) : NULL;
}

const char *nodes_without(const struct cluster *cluster, const char *list, const char *removed,
                          struct arena *arena)
{
    unsigned char *marks = arena_array(arena, cluster->node_count, 1);

    if (!marks)
        return NULL;
    memset(marks, NODE_BARRED, cluster->node_count);
    mark((struct marking){cluster, marks, .clear = NODE_BARRED}, list);
    mark((struct marking){cluster, marks, .set = NODE_BARRED}, removed);
    return list_nodes(cluster, NULL, marks, NODE_BARRED, arena);
}
