#include "job_submit/model/cluster.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/slurm/gpu_models.h"
#include "common/slurm/nodelist.h"
#include "common/slurm/tres.h"

/* A node on its way into a kind. */
struct draft {
    struct node_spec spec;
    size_t index;
    struct gpu_group {
        struct slice type;
        int64_t count, memory;
    } gpus[NODE_MOST_CARDS];
    size_t gpu_count;
};

/* The nodes that each entry of [gpu-memory] names. */
struct size_map {
    struct gpu_sizes sizes;
    const struct cluster *cluster;
    bool **names; /* for each entry, NULL or a flag for each node */
    bool *filling;
};

static int order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct node *const *)a)->name, (*(const struct node *const *)b)->name);
}

const struct node *cluster_node(const struct cluster *cluster, const char *name)
{
    const struct node *wanted = &(struct node){.name = name};
    const struct node *const *found = bsearch(&wanted, cluster->by_name, cluster->node_count,
                                              sizeof(const struct node *), by_name);
    return found ? *found : NULL;
}

const struct partition *cluster_partition(const struct cluster *cluster, struct slice name)
{
    for (size_t i = 0; i < cluster->partition_count; i++)
        if (slice_is(name, cluster->partitions[i].name))
            return &cluster->partitions[i];
    return NULL;
}

const struct partition *cluster_default_partition(const struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->partition_count; i++)
        if (cluster->partitions[i].is_default)
            return &cluster->partitions[i];
    return NULL;
}

static bool add_nodes(struct cluster *cluster, const struct cluster_spec *spec)
{
    cluster->nodes = arena_array(&cluster->arena, spec->node_count, sizeof(struct node));
    cluster->by_name = arena_array(&cluster->arena, spec->node_count, sizeof(struct node *));
    for (size_t i = 0; i < spec->node_count && !cluster->arena.failed; i++) {
        cluster->nodes[i].name = arena_string(&cluster->arena, spec->nodes[i].name);
        cluster->by_name[i] = &cluster->nodes[i];
    }
    if (cluster->arena.failed)
        return false;
    cluster->node_count = spec->node_count;
    qsort(cluster->by_name, cluster->node_count, sizeof(const struct node *), by_name);
    return true;
}

static bool mark_named(const char *name, void *data)
{
    const struct size_map *map = data;
    const struct node *node = cluster_node(map->cluster, name);

    if (node)
        map->filling[node - map->cluster->nodes] = true;
    return true;
}

static bool map_sizes(struct size_map *map, struct arena *scratch)
{
    map->names = arena_array(scratch, map->sizes.count, sizeof(bool *));
    for (size_t i = 0; i < map->sizes.count && !scratch->failed; i++) {
        if (!map->sizes.items[i].nodes)
            continue;
        map->filling = map->names[i] = arena_array(scratch, map->cluster->node_count, sizeof(bool));
        if (map->filling)
            nodelist_each(map->sizes.items[i].nodes, mark_named, map);
    }
    return !scratch->failed;
}

/* An entry for the node wins over one for the type, and that over the built-in table. */
static int64_t gpu_memory(const struct size_map *map, struct slice type, size_t node)
{
    char name[256] = "gpu";
    int64_t memory = 0;

    if (type.length >= sizeof(name))
        return 0;
    if (type.length > 0)
        *(char *)mempcpy(name, type.start, type.length) = '\0';

    for (size_t i = 0; i < map->sizes.count; i++) {
        if (strcasecmp(map->sizes.items[i].type, name) != 0)
            continue;
        if (!map->names[i])
            memory = map->sizes.items[i].memory;
        else if (map->names[i][node])
            return map->sizes.items[i].memory;
    }
    return memory > 0 ? memory : gpu_model_memory(name);
}

static void draft_gpus(struct draft *draft, const struct size_map *map)
{
    struct slice rest = slice_of(draft->spec.gres);
    struct tres entry;

    while (tres_next(&rest, &entry)) {
        size_t at = 0;

        if (!slice_is(entry.name, "gpu") || entry.count == 0)
            continue;
        /* Types beyond the last slot are counted in it, so that the total stays right. */
        while (at < draft->gpu_count && at < NODE_MOST_CARDS - 1 &&
               !slice_equals(draft->gpus[at].type, entry.type))
            at++;
        if (at == draft->gpu_count)
            draft->gpus[draft->gpu_count++] =
                (struct gpu_group){entry.type, 0, gpu_memory(map, entry.type, draft->index)};
        draft->gpus[at].count += entry.count;
    }
}

static int compare_hardware(const struct draft *a, const struct draft *b)
{
    int result = order((int64_t)a->gpu_count, (int64_t)b->gpu_count);

    for (size_t i = 0; i < a->gpu_count && !result; i++) {
        result = order(a->gpus[i].memory, b->gpus[i].memory);
        result = result ? result : order(a->gpus[i].count, b->gpus[i].count);
        result = result ? result : slice_compare(a->gpus[i].type, b->gpus[i].type);
    }
    result = result ? result : order(a->spec.cpus, b->spec.cpus);
    result = result ? result : order(a->spec.memory, b->spec.memory);
    result = result ? result : order(a->spec.sockets, b->spec.sockets);
    result = result ? result : order(a->spec.threads_per_core, b->spec.threads_per_core);
    return result ? result : strcmp(a->spec.features, b->spec.features);
}

static int compare_kind(const struct draft *a, const struct draft *b)
{
    int result = order(a->spec.weight, b->spec.weight);

    result = result ? result : compare_hardware(a, b);
    result = result ? result : strcmp(a->spec.gres, b->spec.gres);
    return result ? result : strcmp(a->spec.partitions, b->spec.partitions);
}

static int by_kind(const void *first, const void *second)
{
    const struct draft *a = first;
    const struct draft *b = second;
    const int result = compare_kind(a, b);

    return result ? result : order((int64_t)a->index, (int64_t)b->index);
}

static struct draft *draft_nodes(const struct cluster *cluster, const struct cluster_spec *spec,
                                 struct gpu_sizes sizes, struct arena *scratch)
{
    struct size_map map = {.sizes = sizes, .cluster = cluster};
    struct draft *drafts = arena_array(scratch, spec->node_count, sizeof(*drafts));

    if (!map_sizes(&map, scratch))
        return NULL;
    for (size_t i = 0; i < spec->node_count; i++) {
        struct node_spec *node = &drafts[i].spec;

        *node = spec->nodes[i];
        node->features = slice_of(node->features).start;
        node->gres = slice_of(node->gres).start;
        node->partitions = slice_of(node->partitions).start;
        node->sockets = node->sockets > 0 ? node->sockets : 1;
        node->threads_per_core = node->threads_per_core > 0 ? node->threads_per_core : 1;
        drafts[i].index = i;
        draft_gpus(&drafts[i], &map);
    }
    qsort(drafts, spec->node_count, sizeof(*drafts), by_kind);
    return drafts;
}

static size_t find_card(const struct cluster *cluster, const struct gpu_group *gpus)
{
    size_t i = 0;

    while (i < cluster->card_count && !(cluster->cards[i].memory == gpus->memory &&
                                        slice_is(gpus->type, cluster->cards[i].type)))
        i++;
    return i;
}

static int by_size(const void *first, const void *second)
{
    const struct card *a = first;
    const struct card *b = second;
    const int result = order(a->memory ? a->memory : INT64_MAX, b->memory ? b->memory : INT64_MAX);

    return result ? result : strcmp(a->type, b->type);
}

/* `firsts` has the first node of each kind. */
static bool add_cards(struct cluster *cluster, const struct draft *const *firsts)
{
    cluster->cards =
        arena_array(&cluster->arena, cluster->kind_count * NODE_MOST_CARDS, sizeof(struct card));
    for (size_t k = 0; k < cluster->kind_count; k++) {
        for (size_t i = 0; i < firsts[k]->gpu_count && !cluster->arena.failed; i++) {
            const struct gpu_group *gpus = &firsts[k]->gpus[i];

            if (find_card(cluster, gpus) == cluster->card_count)
                cluster->cards[cluster->card_count++] =
                    (struct card){arena_slice(&cluster->arena, gpus->type), gpus->memory};
        }
    }
    if (cluster->arena.failed)
        return false;
    qsort(cluster->cards, cluster->card_count, sizeof(struct card), by_size);
    return true;
}

/* `members` is the run of drafts that makes up the kind. */
static void fill_kind(struct cluster *cluster, size_t k, const struct draft *members,
                      struct arena *scratch)
{
    struct node_kind *kind = &cluster->kinds[k];
    size_t *indexes = arena_array(&cluster->arena, kind->count, sizeof(*indexes));
    const char **names = arena_array(scratch, kind->count, sizeof(*names));
    struct text list = {0};

    if (!indexes || !names)
        return;
    for (size_t i = 0; i < kind->count; i++) {
        indexes[i] = members[i].index;
        names[i] = members[i].spec.name;
        cluster->nodes[indexes[i]].kind = k;
    }
    nodelist_compress(names, kind->count, &list);

    kind->members = indexes;
    kind->spec = members->spec;
    kind->spec.name = arena_adopt(&cluster->arena, &list);
    kind->spec.features = arena_string(&cluster->arena, kind->spec.features);
    kind->spec.gres = arena_string(&cluster->arena, kind->spec.gres);
    kind->spec.partitions = arena_string(&cluster->arena, kind->spec.partitions);
    for (size_t i = 0; i < members->gpu_count; i++) {
        const struct gpu_group *gpus = &members->gpus[i];

        kind->slots[kind->slot_count++] = (struct card_slot){find_card(cluster, gpus), gpus->count};
        kind->gpus += gpus->count;
    }
}

static int by_hardware(const void *first, const void *second)
{
    const struct draft *a = *(const struct draft *const *)first;
    const struct draft *b = *(const struct draft *const *)second;
    const int result = compare_hardware(a, b);

    return result ? result : compare_kind(a, b);
}

/* Reorders `firsts`. */
static void group_by_hardware(struct cluster *cluster, const struct draft **firsts)
{
    size_t hardware = 0;

    qsort(firsts, cluster->kind_count, sizeof(const struct draft *), by_hardware);
    for (size_t i = 0; i < cluster->kind_count; i++) {
        const size_t k = cluster->nodes[firsts[i]->index].kind;

        if (i == 0 || compare_hardware(firsts[i - 1], firsts[i]) != 0)
            hardware = k;
        cluster->kinds[k].hardware = hardware;
    }
}

static bool add_kinds(struct cluster *cluster, const struct draft *drafts, struct arena *scratch)
{
    const struct draft **firsts = arena_array(scratch, cluster->node_count + 1, sizeof(void *));

    if (!firsts)
        return false;
    for (size_t i = 0; i < cluster->node_count; i++)
        if (i == 0 || compare_kind(&drafts[i - 1], &drafts[i]) != 0)
            firsts[cluster->kind_count++] = &drafts[i];
    firsts[cluster->kind_count] = drafts + cluster->node_count;

    cluster->kinds = arena_array(&cluster->arena, cluster->kind_count, sizeof(struct node_kind));
    if (!cluster->kinds || !add_cards(cluster, firsts))
        return false;
    for (size_t k = 0; k < cluster->kind_count; k++) {
        cluster->kinds[k].count = (size_t)(firsts[k + 1] - firsts[k]);
        fill_kind(cluster, k, firsts[k], scratch);
    }
    if (cluster->arena.failed || scratch->failed)
        return false;
    group_by_hardware(cluster, firsts);
    return features_init(&cluster->features, cluster->kinds, cluster->kind_count, &cluster->arena,
                         scratch) == 0;
}

/* A partition of the same or a lower tier could not take the nodes back. */
static bool is_preemptible(const struct cluster *cluster, const struct partition *partition)
{
    for (size_t p = 0; p < cluster->partition_count; p++) {
        const struct partition *other = &cluster->partitions[p];

        if (other->tier > partition->tier || (other->yields && other->tier == partition->tier))
            continue;
        for (size_t k = 0; k < cluster->kind_count; k++)
            if (partition->has_kind[k] && other->has_kind[k])
                return false;
    }
    for (size_t p = 0; p < cluster->partition_count; p++)
        for (size_t k = 0; k < cluster->kind_count; k++)
            if (partition->has_kind[k] && cluster->partitions[p].has_kind[k] &&
                cluster->partitions[p].tier > partition->tier)
                return partition->yields;
    return false;
}

static bool add_partitions(struct cluster *cluster, const struct cluster_spec *spec)
{
    struct arena *arena = &cluster->arena;

    cluster->partitions = arena_array(arena, spec->partition_count, sizeof(struct partition));
    for (size_t p = 0; p < spec->partition_count && !arena->failed; p++) {
        struct partition *partition = &cluster->partitions[cluster->partition_count++];
        bool *has_kind = arena_array(arena, cluster->kind_count, sizeof(bool));

        *partition = spec->partitions[p];
        for (size_t k = 0; has_kind && k < cluster->kind_count; k++)
            has_kind[k] =
                slice_listed(slice_of(partition->name), cluster->kinds[k].spec.partitions);
        partition->name = arena_string(arena, partition->name);
        partition->has_kind = has_kind;
    }
    for (size_t p = 0; p < cluster->partition_count && !arena->failed; p++)
        cluster->partitions[p].preemptible = is_preemptible(cluster, &cluster->partitions[p]);
    return !arena->failed;
}

struct cluster *cluster_create(const struct cluster_spec *spec, struct gpu_sizes sizes,
                               struct problem *problem)
{
    static atomic_uint_fast64_t made;
    struct cluster *cluster = calloc(1, sizeof(*cluster));
    struct arena scratch = {0};
    const struct draft *drafts =
        cluster && add_nodes(cluster, spec) ? draft_nodes(cluster, spec, sizes, &scratch) : NULL;
    const bool is_whole =
        drafts && add_kinds(cluster, drafts, &scratch) && add_partitions(cluster, spec);

    arena_free(&scratch);
    if (!is_whole) {
        cluster_destroy(cluster);
        problem_set(problem, "out of memory for the facts of the cluster");
        return NULL;
    }
    cluster->serial = ++made;
    cluster->one_task_per_core = spec->one_task_per_core;
    cluster->repeats_gpus = spec->repeats_gpus;
    cluster->accounts_enforced = spec->accounts_enforced;
    return cluster;
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;
    arena_free(&cluster->arena);
    free(cluster);
}
