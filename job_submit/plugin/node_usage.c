#include "job_submit/plugin/node_usage.h"

#include <string.h>

#include "job_submit/model/gpu_request.h"
#include "job_submit/plugin/job_record.h"

/* How many of the jobs made since the scan are looked for on a node. */
#define NEWEST_JOBS 16

/* A job that ran on a node at the scan. */
struct node_job {
    uint32_t job_id;
    const struct node_job *next;
};

struct node_use {
    int64_t cpus, memory, jobs;
    const struct node_job *first_job;
};

struct kind_use {
    size_t likely[ROOMS_MOST]; /* the nodes that are worth a look */
    size_t likely_count;
    int64_t up;
};

static bool is_current(const struct node_usage *usage, const struct cluster_cache *cache)
{
    return !usage->arena.failed && cache->cluster && usage->serial == cache->cluster->serial;
}

void node_usage_begin(struct node_usage *usage, const struct cluster_cache *cache,
                      uint32_t next_job_id)
{
    node_usage_free(usage);
    usage->serial = cache->cluster->serial;
    usage->first_new_id = usage->next_job_id = next_job_id;
    usage->kinds = arena_array(&usage->arena, cache->cluster->kind_count, sizeof(struct kind_use));
    usage->uses = arena_array(&usage->arena, (size_t)node_record_count, sizeof(struct node_use));
    usage->use_count = usage->uses ? node_record_count : 0;
}

static const job_resources_t *resources_of(const job_record_t *job)
{
    const job_resources_t *resources = job && IS_JOB_RUNNING(job) ? job->job_resrcs : NULL;

    return resources && resources->node_bitmap && resources->cpus ? resources : NULL;
}

/* `place` is the node's among those of the job. */
static void add_share(struct node_use *use, const job_resources_t *resources, uint32_t place)
{
    if (place >= resources->nhosts)
        return;
    use->cpus += resources->cpus[place];
    use->memory += resources->memory_allocated ? (int64_t)resources->memory_allocated[place] : 0;
    use->jobs++;
}

void node_usage_add(struct node_usage *usage, const job_record_t *running_job)
{
    const job_resources_t *resources = resources_of(running_job);
    const int64_t first = resources ? bit_ffs(resources->node_bitmap) : -1;
    uint32_t place = 0;

    if (first < 0)
        return;
    const int64_t last = lesser(bit_fls(resources->node_bitmap), usage->use_count - 1);
    for (int64_t index = first; index <= last; index++) {
        if (!bit_test(resources->node_bitmap, index))
            continue;
        struct node_use *use = &usage->uses[index];
        struct node_job *node_job = arena_array(&usage->arena, 1, sizeof(*node_job));

        add_share(use, resources, place++);
        if (node_job) {
            *node_job = (struct node_job){running_job->job_id, use->first_job};
            use->first_job = node_job;
        }
    }
}

static bool is_up(const node_record_t *node)
{
    return node && !IS_NODE_DOWN(node) && !IS_NODE_DRAIN(node) && !IS_NODE_FAIL(node) &&
           !IS_NODE_FUTURE(node) && !IS_NODE_NO_RESPOND(node);
}

static int is_gpu_state(void *item, void *key)
{
    (void)key;
    return xstrcmp(((const gres_state_t *)item)->gres_name, "gpu") == 0;
}

static const gres_node_state_t *gpus_of(const node_record_t *node)
{
    const gres_state_t *state =
        node->gres_list ? list_find_first(node->gres_list, is_gpu_state, (void *)node) : NULL;

    return state ? state->gres_data : NULL;
}

static int64_t free_gpus(const gres_node_state_t *gpus, const char *type)
{
    const int64_t in_all = gpus ? (int64_t)(gpus->gres_cnt_avail - gpus->gres_cnt_alloc) : 0;

    for (size_t i = 0; gpus && i < gpus->type_cnt; i++)
        if (xstrcmp(gpus->type_name[i], type) == 0)
            return lesser(in_all, (int64_t)(gpus->type_cnt_avail[i] - gpus->type_cnt_alloc[i]));
    return in_all;
}

/* A small kind is looked at whole. Of a large one, only nodes that had room at the scan are. */
static void job_scan_kind(struct kind_use *use, const struct cluster_cache *cache,
                          const struct node_kind *kind)
{
    for (size_t i = 0; i < kind->count; i++) {
        const node_record_t *node = cluster_cache_node(cache, kind->members[i]);

        use->up += is_up(node);
        if (use->likely_count == ROOMS_MOST)
            continue;
        if (kind->count <= ROOMS_MOST ||
            (is_up(node) &&
             (kind->gpus > 0 ? free_gpus(gpus_of(node), "") > 0 : IS_NODE_IDLE(node))))
            use->likely[use->likely_count++] = kind->members[i];
    }
}

void node_usage_end(struct node_usage *usage, const struct cluster_cache *cache)
{
    for (size_t k = 0; is_current(usage, cache) && k < cache->cluster->kind_count; k++)
        job_scan_kind(&usage->kinds[k], cache, &cache->cluster->kinds[k]);
}

static void add_if_there(struct node_use *use, uint32_t job_id, int index)
{
    const job_resources_t *resources = resources_of(find_job_record(job_id));

    if (resources && index < bit_size(resources->node_bitmap) &&
        bit_test(resources->node_bitmap, index))
        add_share(use, resources, (uint32_t)bit_set_count_range(resources->node_bitmap, 0, index));
}

/* The scan's figures stand while the node has as many jobs as it had then. */
static struct node_use use_of(struct node_usage *usage, const node_record_t *node)
{
    const int index = (int)node->index;
    struct node_use use = {0};

    if (node->run_job_cnt == 0 || index >= usage->use_count)
        return use;
    if (node->run_job_cnt == usage->uses[index].jobs)
        return usage->uses[index];

    for (const struct node_job *node_job = usage->uses[index].first_job; node_job;
         node_job = node_job->next)
        add_if_there(&use, node_job->job_id, index);
    const int64_t next = job_id_catch_up(&usage->next_job_id);
    for (int64_t id = greater(usage->first_new_id, next - NEWEST_JOBS); id < next; id++)
        add_if_there(&use, (uint32_t)id, index);
    return use;
}

struct freeing {
    struct node_free *room;
    const struct cluster *cluster;
    const struct node_kind *kind;
    uint32_t place; /* the node's among those of the job */
};

static int free_job_gpus(void *item, void *data)
{
    const gres_state_t *state = item;
    const gres_job_state_t *gres = state->gres_data;
    const struct freeing *freeing = data;
    const struct node_kind *kind = freeing->kind;

    if (!is_gpu_state(item, NULL) || !gres->gres_cnt_node_alloc || freeing->place >= gres->node_cnt)
        return 0;
    for (size_t i = 0; i < kind->slot_count; i++) {
        int64_t *gpus = &freeing->room->gpus[i];

        if (kind->slot_count == 1 ||
            !xstrcmp(gres->type_name, freeing->cluster->cards[kind->slots[i].card].type))
            *gpus = lesser(*gpus + (int64_t)gres->gres_cnt_node_alloc[freeing->place],
                           kind->slots[i].count);
    }
    return 0;
}

/* A job that is dying still has its nodes here. */
static const job_record_t *job_on_node(uint32_t job_id, const node_record_t *node)
{
    const job_record_t *job = find_job_record(job_id);
    const bitstr_t *nodes = job && job->job_resrcs ? job->job_resrcs->node_bitmap : NULL;

    return node && nodes && job_holds_resources(job) && job->job_resrcs->cpus &&
                   node->index < bit_size((bitstr_t *)nodes) &&
                   bit_test((bitstr_t *)nodes, node->index)
               ? job
               : NULL;
}

static bool fill_room(struct node_free *room, struct node_usage *usage,
                      const struct cluster *cluster, const node_record_t *node,
                      const struct charged_jobs *leaving)
{
    const struct node_kind *kind = &cluster->kinds[cluster->nodes[room->node].kind];
    const gres_node_state_t *gpus = gpus_of(node);
    const struct node_use use = use_of(usage, node);
    struct node_use freed = {0};

    for (size_t i = 0; i < kind->slot_count; i++)
        room->gpus[i] = free_gpus(gpus, cluster->cards[kind->slots[i].card].type);
    for (size_t i = 0; leaving && i < leaving->count; i++) {
        const job_record_t *job = job_on_node(leaving->items[i].id, node);

        if (!job)
            continue;
        struct freeing freeing = {
            room, cluster, kind,
            (uint32_t)bit_set_count_range(job->job_resrcs->node_bitmap, 0, (int)node->index)};
        if (IS_JOB_RUNNING(job))
            add_share(&freed, job->job_resrcs, freeing.place);
        if (job->gres_list_alloc)
            list_for_each_ro(job->gres_list_alloc, free_job_gpus, &freeing);
    }
    room->cpus = kind->spec.cpus - use.cpus + freed.cpus;
    room->memory = greater(kind->spec.memory - use.memory + freed.memory, 0);
    room->idle = node->run_job_cnt <= freed.jobs;
    return room->cpus > 0 && (node->no_share_job_cnt == 0 || room->idle);
}

static size_t add_once(size_t *nodes, size_t count, size_t node)
{
    for (size_t i = 0; i < count; i++)
        if (nodes[i] == node)
            return count;
    nodes[count] = node;
    return count + 1;
}

/* The first node of each leaving job, which may have been full at the scan, and then the likely.
 */
static size_t nodes_to_try(const struct kind_use *use, const struct cluster *cluster, size_t kind,
                           const struct charged_jobs *leaving, size_t *nodes)
{
    size_t count = 0;

    for (size_t i = 0; leaving && i < leaving->count && count < ROOMS_MOST; i++) {
        const job_record_t *job = find_job_record(leaving->items[i].id);
        const int64_t index = job && job->node_bitmap ? bit_ffs(job->node_bitmap) : -1;
        const node_record_t *record = index < 0 ? NULL : node_record_table_ptr[index];
        const struct node *node = record ? cluster_node(cluster, record->name) : NULL;

        if (node && node->kind == kind)
            count = add_once(nodes, count, (size_t)(node - cluster->nodes));
    }
    for (size_t i = 0; i < use->likely_count && count < ROOMS_MOST; i++)
        count = add_once(nodes, count, use->likely[i]);
    return count;
}

size_t node_usage_rooms(struct node_usage *usage, const struct cluster_cache *cache, size_t kind,
                        bool has_reservation, const struct charged_jobs *leaving,
                        struct node_free *rooms)
{
    const uint32_t barred = has_reservation ? 0 : NODE_STATE_RES | NODE_STATE_MAINT;
    size_t nodes[ROOMS_MOST];
    size_t count = 0;

    if (!is_current(usage, cache))
        return 0;
    const size_t tried = nodes_to_try(&usage->kinds[kind], cache->cluster, kind, leaving, nodes);
    for (size_t i = 0; i < tried; i++) {
        const node_record_t *node = cluster_cache_node(cache, nodes[i]);

        rooms[count].node = nodes[i];
        if (is_up(node) && !(node->node_state & barred) &&
            fill_room(&rooms[count], usage, cache->cluster, node, leaving))
            count++;
    }
    return count;
}

int64_t node_usage_nodes_up(const struct node_usage *usage, const struct cluster_cache *cache,
                            size_t kind)
{
    const struct node_kind *nodes = &cache->cluster->kinds[kind];
    struct kind_use use = {0};

    if (nodes->count > ROOMS_MOST)
        return is_current(usage, cache) ? usage->kinds[kind].up : (int64_t)nodes->count;
    job_scan_kind(&use, cache, nodes);
    return use.up;
}

void node_usage_free(struct node_usage *usage)
{
    arena_free(&usage->arena);
    *usage = (struct node_usage){0};
}
