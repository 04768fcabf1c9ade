#include "joblog/snapshot.h"

#include <inttypes.h>

#include "job_submit/model/request.h"
#include "joblog/snapshot_keys.h"

const struct key cluster_keys[] = {
    {"version", KEY_NESTED, 0, 0},
    {"one_task_per_core", KEY_FLAG, offsetof(struct cluster_spec, one_task_per_core), 0},
    {"repeats_gpus", KEY_FLAG, offsetof(struct cluster_spec, repeats_gpus), 0},
    {"accounts_enforced", KEY_FLAG, offsetof(struct cluster_spec, accounts_enforced), 0},
    {"partitions", KEY_NESTED, 0, 0},
    {"nodes", KEY_NESTED, 0, 0},
    {0},
};

const struct key partition_keys[] = {
    {"name", KEY_TEXT, offsetof(struct partition, name), 0},
    {"default", KEY_FLAG, offsetof(struct partition, is_default), 0},
    {"max_time", KEY_MINUTES, offsetof(struct partition, max_time), UNLIMITED},
    {"default_time", KEY_MINUTES, offsetof(struct partition, default_time), UNSET},
    {"min_nodes", KEY_COUNT, offsetof(struct partition, min_nodes), 0},
    {"max_nodes", KEY_COUNT, offsetof(struct partition, max_nodes), UNLIMITED},
    {"max_cpus_per_node", KEY_COUNT, offsetof(struct partition, max_cpus_per_node), UNLIMITED},
    {"max_mem_per_node", KEY_MIB, offsetof(struct partition, max_mem_per_node), UNLIMITED},
    {"max_mem_per_cpu", KEY_MIB, offsetof(struct partition, max_mem_per_cpu), UNLIMITED},
    {"tier", KEY_COUNT, offsetof(struct partition, tier), 1},
    {"exclusive", KEY_FLAG, offsetof(struct partition, exclusive), 0},
    {"yields", KEY_FLAG, offsetof(struct partition, yields), 0},
    {0},
};

const struct key node_keys[] = {
    {"names", KEY_TEXT, offsetof(struct node_spec, name), 0},
    {"cpus", KEY_COUNT, offsetof(struct node_spec, cpus), 1},
    {"sockets", KEY_COUNT, offsetof(struct node_spec, sockets), 1},
    {"threads_per_core", KEY_COUNT, offsetof(struct node_spec, threads_per_core), 1},
    {"memory", KEY_MIB, offsetof(struct node_spec, memory), 1},
    {"weight", KEY_COUNT, offsetof(struct node_spec, weight), 1},
    {"features", KEY_TEXT, offsetof(struct node_spec, features), 0},
    {"gres", KEY_TEXT, offsetof(struct node_spec, gres), 0},
    {"partitions", KEY_TEXT, offsetof(struct node_spec, partitions), 0},
    {0},
};

static const struct spacing {
    const char *colon, *comma, *section, *item;
} spacings[] = {
    [SNAPSHOT_ONE_LINE] = {":", ",", "", ""},
    [SNAPSHOT_READABLE] = {": ", ", ", "\n ", "\n  "},
};

/* Text is always written, since no "partitions" would mean all of them. */
static bool is_left_out(const struct key *key, const void *member)
{
    switch (key->type) {
    case KEY_TEXT:
        return false;
    case KEY_FLAG:
        return !*(const bool *)member;
    case KEY_NESTED:
        return true;
    default:
        return *(const int64_t *)member == key->fallback;
    }
}

static void add_value(const struct key *key, const void *member, struct text *json)
{
    if (key->type == KEY_TEXT)
        text_add_json(json, *(const char *const *)member);
    else if (key->type == KEY_FLAG)
        text_add(json, "true");
    else if (*(const int64_t *)member == UNLIMITED)
        text_add(json, "\"unlimited\"");
    else
        text_printf(json, "%" PRId64, *(const int64_t *)member);
}

static void add_members(const struct key *keys, const void *object, const char *opening,
                        const struct spacing *spacing, struct text *json)
{
    for (const struct key *key = keys; key->name; key++) {
        const void *member = (const char *)object + key->offset;

        if (is_left_out(key, member))
            continue;
        text_printf(json, "%s\"%s\"%s", opening, key->name, spacing->colon);
        add_value(key, member, json);
        opening = spacing->comma;
    }
}

static void add_item(const struct key *keys, const void *object, size_t index,
                     const struct spacing *spacing, struct text *json)
{
    text_printf(json, "%s%s", index > 0 ? "," : "", spacing->item);
    add_members(keys, object, "{", spacing, json);
    text_add(json, "}");
}

void snapshot_write(const struct cluster *cluster, enum snapshot_layout layout, struct text *json)
{
    const struct spacing *spacing = &spacings[layout];
    const struct cluster_spec flags = {.one_task_per_core = cluster->one_task_per_core,
                                       .repeats_gpus = cluster->repeats_gpus,
                                       .accounts_enforced = cluster->accounts_enforced};

    text_printf(json, "{\"version\"%s%d", spacing->colon, SNAPSHOT_VERSION);
    add_members(cluster_keys, &flags, spacing->comma, spacing, json);

    text_printf(json, ",%s\"partitions\"%s[", spacing->section, spacing->colon);
    for (size_t i = 0; i < cluster->partition_count; i++)
        add_item(partition_keys, &cluster->partitions[i], i, spacing, json);

    text_printf(json, "],%s\"nodes\"%s[", spacing->section, spacing->colon);
    for (size_t i = 0; i < cluster->kind_count; i++)
        add_item(node_keys, &cluster->kinds[i].spec, i, spacing, json);
    text_add(json, "]}");
}
