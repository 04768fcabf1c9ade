#include "joblog/snapshot.h"

#include <string.h>

#include "common/json_writer.h"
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

/* Text is always written, since no "partitions" would mean all of them. */
static void add_members(const struct key *keys, const void *object, struct text *json)
{
    for (const struct key *key = keys; key->name; key++) {
        const void *member = (const char *)object + key->offset;

        if (key->type == KEY_TEXT) {
            json_add_key(json, key->name);
            text_add_json(json, *(const char *const *)member);
        } else if (key->type == KEY_FLAG) {
            if (*(const bool *)member)
                json_add_flag(json, key->name, true);
        } else if (key->type != KEY_NESTED && *(const int64_t *)member != key->fallback) {
            json_add_number(json, key->name, *(const int64_t *)member);
        }
    }
}

/* Copies a snapshot with a line for each list and each item, and a space after other punctuation.
 */
static void add_spaced(const char *compact, struct text *json)
{
    bool is_quoted = false;

    for (const char *at = compact; *at; at++) {
        text_add_bytes(json, at, 1);
        if (*at == '\\' && at[1])
            text_add_bytes(json, ++at, 1);
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && at[1] == '{')
            text_add(json, "\n  ");
        else if (!is_quoted && (*at == ',' || *at == ':'))
            text_add(json, *at == ',' && strchr(at, ':')[1] == '[' ? "\n " : " ");
    }
}

void snapshot_write(const struct cluster *cluster, enum snapshot_layout layout, struct text *json)
{
    struct text compact = {0};
    const struct cluster_spec flags = {.one_task_per_core = cluster->one_task_per_core,
                                       .repeats_gpus = cluster->repeats_gpus,
                                       .accounts_enforced = cluster->accounts_enforced};

    text_add(&compact, "{");
    json_add_number(&compact, "version", SNAPSHOT_VERSION);
    add_members(cluster_keys, &flags, &compact);
    json_open(&compact, "partitions", "[");
    for (size_t i = 0; i < cluster->partition_count; i++) {
        json_open(&compact, NULL, "{");
        add_members(partition_keys, &cluster->partitions[i], &compact);
        text_add(&compact, "}");
    }
    text_add(&compact, "]");
    json_open(&compact, "nodes", "[");
    for (size_t i = 0; i < cluster->kind_count; i++) {
        json_open(&compact, NULL, "{");
        add_members(node_keys, &cluster->kinds[i].spec, &compact);
        text_add(&compact, "}");
    }
    text_add(&compact, "]}");

    if (compact.failed)
        json->failed = true;
    else if (layout == SNAPSHOT_READABLE)
        add_spaced(compact.data, json);
    else
        text_add(json, compact.data);
    text_free(&compact);
}
