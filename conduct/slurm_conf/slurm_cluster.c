#include "conduct/slurm_conf/slurm_cluster.h"

#include "common/slurm/nodelist.h"
#include "job_submit/model/request.h"

struct builder {
    const struct slurm_file *file;
    const struct slurm_record *record; /* the NodeName line that is being expanded */
    struct node_spec *nodes;           /* NULL while they are only counted */
    size_t node_count;
    struct arena arena;
};

static bool is_in_partition(const struct slurm_file *file, const struct slurm_record *partition,
                            const struct node_spec *node)
{
    const char *nodes = slurm_value(partition->pairs, "Nodes");

    for (const struct slurm_record *set = file->records; (set = slurm_record(set, "NodeSet"));
         set = set->next) {
        const char *feature = slurm_value(set->pairs, "Feature");
        const char *members = slurm_value(set->pairs, "Nodes");

        if (slice_listed(slice_of(set->name), nodes) &&
            ((feature && slice_listed(slice_of(feature), node->features)) ||
             slice_is_nocase(slice_of(members), "ALL") || nodelist_contains(members, node->name)))
            return true;
    }
    return slurm_has_word(nodes, "ALL") || nodelist_contains(nodes, node->name);
}

static struct node_spec node_of(struct builder *builder, const char *name)
{
    const struct slurm_pair *pairs = builder->record->pairs;
    const int64_t sockets =
        slurm_number(pairs, "Sockets",
                     slurm_number(pairs, "Boards", 1) * slurm_number(pairs, "SocketsPerBoard", 1));
    const int64_t threads = slurm_number(pairs, "ThreadsPerCore", 1);
    const char *features = slurm_value(pairs, "Features");
    struct node_spec node = {
        .name = arena_string(&builder->arena, name),
        .cpus = slurm_number(pairs, "CPUs",
                             sockets * slurm_number(pairs, "CoresPerSocket", 1) * threads),
        .sockets = sockets,
        .threads_per_core = threads,
        .memory = slurm_number(pairs, "RealMemory", 1) - slurm_number(pairs, "MemSpecLimit", 0),
        .weight = slurm_number(pairs, "Weight", 1),
        .features = features ? features : slurm_value(pairs, "Feature"),
        .gres = slurm_value(pairs, "Gres"),
    };

    for (const struct slurm_record *partition = builder->file->records;
         node.name && (partition = slurm_record(partition, "PartitionName"));
         partition = partition->next)
        if (is_in_partition(builder->file, partition, &node))
            node.partitions = arena_join(&builder->arena, node.partitions, partition->name);
    return node;
}

static bool add_node(const char *name, void *data)
{
    struct builder *builder = data;

    if (builder->nodes)
        builder->nodes[builder->node_count] = node_of(builder, name);
    builder->node_count++;
    return true;
}

static int walk_nodes(struct builder *builder, struct problem *problem)
{
    builder->node_count = 0;
    for (builder->record = builder->file->records;
         (builder->record = slurm_record(builder->record, "NodeName"));
         builder->record = builder->record->next)
        if (nodelist_each(builder->record->name, add_node, builder) < 0)
            return problem_set(problem, "NodeName=%s is no list of nodes",
                               text_excerpt(builder->record->name).text);
    return 0;
}

static struct partition partition_of(const struct slurm_file *file,
                                     const struct slurm_record *record)
{
    const struct slurm_pair *pairs = record->pairs;
    const struct slice is_default = slice_of(slurm_value(pairs, "Default"));
    const char *own_mode = slurm_value(pairs, "PreemptMode");
    const char *mode = own_mode ? own_mode : slurm_value(file->settings, "PreemptMode");

    return (struct partition){
        .name = record->name,
        .max_time = UNLIMITED,
        .default_time = UNSET,
        .max_nodes = UNLIMITED,
        .max_cpus_per_node = UNLIMITED,
        .max_mem_per_node = UNLIMITED,
        .max_mem_per_cpu = UNLIMITED,
        .tier = slurm_number(pairs, "PriorityTier", slurm_number(pairs, "Priority", 1)),
        .is_default = slice_is_nocase(is_default, "YES") || slice_is_nocase(is_default, "TRUE") ||
                      slice_is_nocase(is_default, "UP") || slice_is(is_default, "1"),
        .exclusive = slurm_has_word(slurm_value(pairs, "OverSubscribe"), "EXCLUSIVE") ||
                     slurm_has_word(slurm_value(file->settings, "SelectType"), "select/linear"),
        .yields =
            slurm_has_word(slurm_value(file->settings, "PreemptType"), "preempt/partition_prio") &&
            (slurm_has_word(mode, "REQUEUE") || slurm_has_word(mode, "CANCEL")),
    };
}

/* Of several default partitions, Slurm takes the last. */
static void add_partitions(struct builder *builder, struct cluster_spec *spec)
{
    const struct slurm_record *first = slurm_record(builder->file->records, "PartitionName");
    size_t count = 0;

    for (const struct slurm_record *record = first; record;
         record = slurm_record(record->next, "PartitionName"))
        count++;

    struct partition *partitions = arena_array(&builder->arena, count, sizeof(*partitions));
    for (const struct slurm_record *record = first; partitions && record;
         record = slurm_record(record->next, "PartitionName")) {
        const struct partition partition = partition_of(builder->file, record);

        for (size_t i = 0; partition.is_default && i < spec->partition_count; i++)
            partitions[i].is_default = false;
        partitions[spec->partition_count++] = partition;
    }
    spec->partitions = partitions;
}

/* Every way of enforcing anything implies associations. */
bool slurm_cluster_enforces_accounts(const struct slurm_file *file)
{
    const char *value = slurm_value(file->settings, "AccountingStorageEnforce");
    static const char *const words[] = {"associations", "limits", "qos", "safe",
                                        "wckeys",       "all",    "1",   "2"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (slurm_has_word(value, words[i]))
            return true;
    return false;
}

struct cluster *slurm_cluster_create(const struct slurm_file *file, struct gpu_sizes sizes,
                                     struct problem *problem)
{
    struct builder builder = {.file = file};
    struct cluster_spec spec = {
        .one_task_per_core = slurm_has_word(slurm_value(file->settings, "SelectTypeParameters"),
                                            "CR_ONE_TASK_PER_CORE"),
        .accounts_enforced = slurm_cluster_enforces_accounts(file),
    };

    if (walk_nodes(&builder, problem) < 0)
        return NULL;
    spec.nodes = builder.nodes =
        arena_array(&builder.arena, builder.node_count, sizeof(struct node_spec));
    spec.node_count = builder.node_count;
    walk_nodes(&builder, problem);
    add_partitions(&builder, &spec);
    problem_set(problem, "out of memory");

    struct cluster *cluster = builder.arena.failed ? NULL : cluster_create(&spec, sizes, problem);
    arena_free(&builder.arena);
    return cluster;
}
