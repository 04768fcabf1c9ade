#include "job_submit/plugin/cluster_cache.h"

#include <stdlib.h>

#include "common/hash.h"
#include "job_submit/plugin/plugin.h"
#include "job_submit/slurm/slurm_limits.h"

struct reading {
    struct partition *partitions;
    const part_record_t **records;
    size_t partition_count;
};

/* A suspended job keeps its GPUs, so only these two modes free them. */
static bool yields(const part_record_t *part)
{
    const uint16_t mode =
        part->preempt_mode != NO_VAL16 ? part->preempt_mode : slurm_conf.preempt_mode;

    return xstrstr(slurm_conf.preempt_type, "partition_prio") &&
           (mode & (PREEMPT_MODE_REQUEUE | PREEMPT_MODE_CANCEL));
}

static struct partition read_partition(const part_record_t *part)
{
    const struct memory_cap cap =
        memory_cap_from_slurm(part->max_mem_per_cpu, slurm_conf.max_mem_per_cpu);

    return (struct partition){
        .name = part->name,
        .max_time = limit_from_slurm(part->max_time),
        .default_time = part->default_time == NO_VAL ? UNSET : limit_from_slurm(part->default_time),
        .min_nodes = part->min_nodes,
        .max_nodes = limit_from_slurm(part->max_nodes),
        .max_cpus_per_node = limit_from_slurm(part->max_cpus_per_node),
        .max_mem_per_node = cap.per_node,
        .max_mem_per_cpu = cap.per_cpu,
        .tier = part->priority_tier,
        .is_default = part == default_part_loc,
        .exclusive = part->max_share == 0 || xstrstr(slurm_conf.select_type, "linear"),
        .yields = yields(part),
    };
}

/* What is configured, not what slurmd found: that differs a little between nodes that are alike. */
static struct node_spec read_node(const node_record_t *node)
{
    const config_record_t *config = node->config_ptr;

    return (struct node_spec){
        .name = node->name,
        .cpus = node->cpus_efctv,
        .sockets = node->tot_sockets,
        .threads_per_core = node->tpc,
        .memory = (int64_t)(config->real_memory - node->mem_spec_limit),
        .weight = config->weight,
        .features = node->features,
        .gres = node->gres ? node->gres : config->gres,
    };
}

static const node_record_t *node_at(int index)
{
    const node_record_t *node = node_record_table_ptr[index];

    return node && node->name && node->config_ptr ? node : NULL;
}

static uint64_t hash_numbers(uint64_t hash, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = hash_number(hash, (uint64_t)numbers[i]);
    return hash;
}

static int hash_partition(void *item, void *data)
{
    const part_record_t *part = item;
    const struct partition read = read_partition(part);
    const int64_t numbers[] = {
        read.max_time,  read.default_time,    read.min_nodes,        read.max_nodes,
        read.tier,      read.max_mem_per_cpu, read.yields,           read.max_cpus_per_node,
        read.exclusive, read.is_default,      read.max_mem_per_node,
    };
    uint64_t *hash = data;

    *hash = hash_numbers(hash_text(hash_text(*hash, part->name), part->nodes), numbers,
                         COUNT_OF(numbers));
    return 0;
}

static uint64_t fingerprint(void)
{
    uint64_t hash =
        hash_number(hash_number(HASH_START, slurm_conf.select_type_param), accounting_enforce);

    list_for_each_ro(part_list, hash_partition, &hash);
    for (int i = 0; i < node_record_count; i++) {
        if (!node_at(i))
            continue;
        const struct node_spec node = read_node(node_at(i));
        const int64_t numbers[] = {i,           node.cpus,   node.sockets,
                                   node.memory, node.weight, node.threads_per_core};

        hash = hash_text(hash_text(hash_text(hash, node.name), node.features), node.gres);
        hash = hash_numbers(hash, numbers, COUNT_OF(numbers));
    }
    return hash | 1; /* never 0 */
}

static int add_partition(void *item, void *data)
{
    struct reading *reading = data;

    reading->records[reading->partition_count] = item;
    reading->partitions[reading->partition_count++] = read_partition(item);
    return 0;
}

static const char *partitions_of(const struct reading *reading, int index, struct arena *arena)
{
    struct text names = {0};

    for (size_t p = 0; p < reading->partition_count; p++) {
        bitstr_t *nodes = reading->records[p]->node_bitmap;

        if (nodes && index < bit_size(nodes) && bit_test(nodes, index)) {
            text_add(&names, names.length > 0 ? "," : "");
            text_add(&names, reading->records[p]->name);
        }
    }
    return arena_adopt(arena, &names);
}

static struct cluster *read_cluster(struct gpu_sizes sizes, int *indexes, struct arena *scratch)
{
    const size_t partition_count = (size_t)list_count(part_list);
    struct node_spec *nodes = arena_array(scratch, (size_t)node_record_count, sizeof(*nodes));
    struct reading reading = {
        .partitions = arena_array(scratch, partition_count, sizeof(struct partition)),
        .records = arena_array(scratch, partition_count, sizeof(void *)),
    };
    struct cluster_spec spec = {
        .nodes = nodes,
        .partitions = reading.partitions,
        .partition_count = partition_count,
        .one_task_per_core = slurm_conf.select_type_param & ONE_TASK_PER_CORE,
        .repeats_gpus = REPEATS_GPUS,
        .accounts_enforced = accounting_enforce & ACCOUNTING_ENFORCE_ASSOCS,
    };

    if (scratch->failed)
        return NULL;
    list_for_each_ro(part_list, add_partition, &reading);
    for (int i = 0; i < node_record_count; i++) {
        if (!node_at(i))
            continue;
        indexes[spec.node_count] = i;
        nodes[spec.node_count] = read_node(node_at(i));
        nodes[spec.node_count++].partitions = partitions_of(&reading, i, scratch);
    }
    return scratch->failed ? NULL : cluster_create(&spec, sizes, NULL);
}

static void log_unknown_cards(const struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->card_count; i++) {
        const char *type = *cluster->cards[i].type ? cluster->cards[i].type : "gpu";

        if (cluster->cards[i].memory == 0)
            error("conduct: the size of the GPU type %s is not known. Add \"%s = SIZE\" under "
                  "[gpu-memory] in conduct.conf",
                  type, type);
    }
}

/* Slurm's stamps are in seconds, so a change in the second of the check may have come after it. */
bool cluster_cache_may_be_stale(const struct cluster_cache *cache)
{
    return cache->fingerprint == 0 || cache->node_records != node_record_count ||
           slurm_conf.last_update >= cache->checked || last_part_update >= cache->checked;
}

bool cluster_cache_check(struct plugin *plugin, time_t now)
{
    struct cluster_cache *cache = &plugin->cluster_cache;
    const uint64_t found = fingerprint();
    struct arena scratch = {0};

    cache->checked = now;
    cache->node_records = node_record_count;
    if (found == cache->fingerprint)
        return false;

    int *indexes = calloc((size_t)node_record_count + 1, sizeof(*indexes));
    struct cluster *cluster =
        indexes ? read_cluster(plugin->rulebook->config->gpu_sizes, indexes, &scratch) : NULL;
    arena_free(&scratch);
    cluster_cache_free(cache);
    if (!cluster) {
        free(indexes);
        return true;
    }
    *cache = (struct cluster_cache){cluster, indexes, found, now, node_record_count};
    log_unknown_cards(cluster);
    recorder_cluster(plugin->recorder, cluster);
    return true;
}

void cluster_cache_expire(struct cluster_cache *cache)
{
    cache->fingerprint = 0;
}

node_record_t *cluster_cache_node(const struct cluster_cache *cache, size_t node)
{
    const int index = cache->indexes[node];

    return index < node_record_count ? node_record_table_ptr[index] : NULL;
}

void cluster_cache_free(struct cluster_cache *cache)
{
    cluster_destroy(cache->cluster);
    free(cache->indexes);
    *cache = (struct cluster_cache){0};
}
