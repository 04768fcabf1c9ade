#include "conduct/test/sample_cluster.h"

#include "common/slurm/nodelist.h"
#include "joblog/snapshot.h"

static const char built_in[] =
    "{\"version\": 1,"
    " \"partitions\": ["
    "  {\"name\": \"lab\", \"tier\": 10, \"default\": true},"
    "  {\"name\": \"debug\", \"tier\": 10},"
    "  {\"name\": \"whole\", \"tier\": 10, \"exclusive\": true},"
    "  {\"name\": \"idle\", \"tier\": 1, \"yields\": true}],"
    " \"nodes\": ["
    "  {\"names\": \"cpu[1-2]\", \"weight\": 10, \"features\": \"intel\","
    "   \"cpus\": 32, \"sockets\": 2, \"threads_per_core\": 2, \"memory\": 64000},"
    "  {\"names\": \"small1\", \"weight\": 20, \"features\": \"amd\","
    "   \"cpus\": 32, \"sockets\": 2, \"threads_per_core\": 2, \"memory\": 64000,"
    "   \"gres\": \"gpu:2080ti:2\"},"
    "  {\"names\": \"mixed1\", \"weight\": 30, \"features\": \"intel\","
    "   \"cpus\": 32, \"sockets\": 2, \"threads_per_core\": 2, \"memory\": 64000,"
    "   \"gres\": \"gpu:titanrtx:2,gpu:2080ti:2\"},"
    "  {\"names\": \"big[1-2]\", \"weight\": 40, \"features\": \"amd,nvlink\","
    "   \"cpus\": 32, \"sockets\": 2, \"threads_per_core\": 2, \"memory\": 128000,"
    "   \"gres\": \"gpu:a100_80gb:4\"}]}";

struct cluster *sample_cluster(const char *snapshot, struct gpu_sizes sizes,
                               struct problem *problem)
{
    return snapshot ? snapshot_load(snapshot, sizes, problem)
                    : snapshot_parse(built_in, sizes, problem);
}

static size_t list_rooms(void *data, size_t kind_index, struct node_free *rooms)
{
    const struct sample_load *load = data;
    const struct node_kind *kind = &load->cluster->kinds[kind_index];
    size_t count = 0;

    for (size_t i = 0; i < kind->count && count < ROOMS_MOST; i++) {
        if (nodelist_contains(load->busy, load->cluster->nodes[kind->members[i]].name))
            continue;
        rooms[count] =
            (struct node_free){kind->members[i], kind->spec.cpus, kind->spec.memory, .idle = true};
        for (size_t slot = 0; slot < kind->slot_count; slot++)
            rooms[count].gpus[slot] = kind->slots[slot].count;
        count++;
    }
    return count;
}

static const struct reservation *list_reservations(void *data, struct arena *arena)
{
    (void)arena;
    return ((const struct sample_load *)data)->reservations;
}

struct search {
    const struct cluster *cluster;
    struct problem *problem;
    int result;
};

static bool require_node(const char *name, void *data)
{
    struct search *search = data;

    if (!cluster_node(search->cluster, name))
        search->result = problem_set(search->problem, "the cluster has no node %s", name);
    return search->result == 0;
}

int sample_live(struct sample_load *load, struct live *live, struct problem *problem)
{
    struct search search = {load->cluster, problem, 0};

    *live = (struct live){.data = load, .rooms = list_rooms, .reservations = list_reservations};
    if (nodelist_each(load->busy, require_node, &search) < 0)
        return problem_set(problem, "%s is no list of nodes", text_excerpt(load->busy).text);
    return search.result;
}
