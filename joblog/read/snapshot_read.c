#include "joblog/snapshot.h"

#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/settings/settings.h"
#include "common/slurm/nodelist.h"
#include "job_submit/model/request.h"
#include "joblog/snapshot_keys.h"

#define SNAPSHOT_MOST_BYTES (64 * MIB)
#define NUMBER_MOST INT64_C(4294967295)
#define KEYS_MOST 16

/* Texts are borrowed from the parsed JSON. */
struct reader {
    struct cluster_spec spec;
    struct node_spec *nodes;
    const struct node_spec *kind; /* whose names are being added */
    const char *all_partitions;
    struct arena arena;
    struct problem *problem;
};

static int parse_spelt(const struct key *key, const char *spelt, int64_t *number,
                       struct problem *problem)
{
    const int64_t unit = key->type == KEY_MIB ? MIB : 1000 * MINUTE;
    const bool is_limit = key->fallback == UNLIMITED || key->type == KEY_MINUTES;

    if (is_limit && (settings_same(spelt, "unlimited") || settings_same(spelt, "infinite"))) {
        *number = UNLIMITED;
        return 0;
    }
    if (key->type == KEY_COUNT)
        return problem_set(problem, "it must be a number, without quotes");
    if ((key->type == KEY_MIB ? units_parse_size : units_parse_duration)(spelt, number, problem))
        return -1;
    *number = *number / unit + (*number % unit != 0);
    return 0;
}

static int read_number(const struct key *key, json_object *value, int64_t *number,
                       struct problem *problem)
{
    if (json_object_is_type(value, json_type_string)) {
        if (parse_spelt(key, json_object_get_string(value), number, problem) < 0)
            return -1;
        if (*number == UNLIMITED)
            return 0;
    } else {
        *number = json_object_is_type(value, json_type_int) ? json_object_get_int64(value) : -1;
    }
    if (*number < 0 || *number > NUMBER_MOST)
        return problem_set(problem, "it must be a whole number from 0 to %lld",
                           (long long)NUMBER_MOST);
    return 0;
}

static int read_value(const struct key *key, json_object *value, void *member,
                      struct problem *problem)
{
    switch (key->type) {
    case KEY_NESTED:
        return 0;
    case KEY_TEXT:
        if (!json_object_is_type(value, json_type_string))
            return problem_set(problem, "it must be a string, with commas between several items");
        *(const char **)member = json_object_get_string(value);
        return 0;
    case KEY_FLAG:
        if (!json_object_is_type(value, json_type_boolean))
            return problem_set(problem, "it must be true or false");
        *(bool *)member = json_object_get_boolean(value);
        return 0;
    default:
        return read_number(key, value, member, problem);
    }
}

static const struct key *find_key(const struct key *keys, const char *name, struct problem *problem)
{
    const char *known[KEYS_MOST];
    size_t count = 0;

    for (; keys[count].name; count++) {
        if (strcmp(keys[count].name, name) == 0)
            return &keys[count];
        known[count] = keys[count].name;
    }
    const char *nearest = settings_nearest(name, known, count);
    problem_set(problem, "unknown key \"%s\"%s%s%s", text_excerpt(name).text,
                nearest ? "; did you mean \"" : "", nearest ? nearest : "", nearest ? "\"?" : "");
    return NULL;
}

static int read_object(const struct key *keys, json_object *object, void *target,
                       struct problem *problem)
{
    struct json_object_iter member;

    if (!json_object_is_type(object, json_type_object))
        return problem_set(problem, "it must be an object: {...}");
    for (const struct key *key = keys; key->name; key++)
        if (key->type == KEY_COUNT || key->type == KEY_MINUTES || key->type == KEY_MIB)
            *(int64_t *)((char *)target + key->offset) = key->fallback;

    json_object_object_foreachC(object, member)
    {
        const struct key *key = find_key(keys, member.key, problem);

        if (!key)
            return -1;
        if (member.val && read_value(key, member.val, (char *)target + key->offset, problem) < 0)
            return problem_set(problem, "\"%s\": %s", key->name, problem->text);
    }
    return 0;
}

/* Both kinds of item start with their name. */
static void *read_list(struct reader *reader, json_object *root, const char *name,
                       const struct key *keys, size_t size, size_t *count)
{
    json_object *list = json_object_object_get(root, name);

    if (!json_object_is_type(list, json_type_array)) {
        problem_set(reader->problem, "it needs a list \"%s\": [...]", name);
        return NULL;
    }
    *count = json_object_array_length(list);
    char *items = arena_array(&reader->arena, *count, size);
    for (size_t i = 0; items && i < *count; i++) {
        void *item = items + i * size;
        int result = read_object(keys, json_object_array_get_idx(list, i), item, reader->problem);

        if (result == 0 && slice_of(*(const char **)item).length == 0)
            result = problem_set(reader->problem, "\"%s\" is missing", keys->name);
        if (result < 0) {
            problem_set(reader->problem, "item %zu of \"%s\": %s", i + 1, name,
                        reader->problem->text);
            return NULL;
        }
    }
    return items;
}

static int read_partitions(struct reader *reader, json_object *root)
{
    struct cluster_spec *spec = &reader->spec;
    struct text names = {0};

    spec->partitions = read_list(reader, root, "partitions", partition_keys,
                                 sizeof(struct partition), &spec->partition_count);
    if (!spec->partitions)
        return -1;
    for (size_t i = 0; i < spec->partition_count; i++)
        text_printf(&names, "%s%s", i > 0 ? "," : "", spec->partitions[i].name);
    reader->all_partitions = arena_adopt(&reader->arena, &names);
    return 0;
}

static bool add_node(const char *name, void *data)
{
    struct reader *reader = data;
    struct node_spec *node = &reader->nodes[reader->spec.node_count++];

    *node = *reader->kind;
    node->name = arena_string(&reader->arena, name);
    node->partitions = node->partitions ? node->partitions : reader->all_partitions;
    return !reader->arena.failed;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct node_spec *)a)->name, ((const struct node_spec *)b)->name);
}

static int read_nodes(struct reader *reader, json_object *root)
{
    size_t count;
    size_t total = 0;
    const struct node_spec *kinds =
        read_list(reader, root, "nodes", node_keys, sizeof(*kinds), &count);

    if (!kinds)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (!nodelist_is_valid(kinds[i].name))
            return problem_set(reader->problem, "\"%s\" is no list of nodes, such as gpu[01-04]",
                               text_excerpt(kinds[i].name).text);
        total += (size_t)nodelist_count(kinds[i].name);
    }
    if (total > NODELIST_MOST)
        return problem_set(reader->problem, "it has more than %d nodes", NODELIST_MOST);

    reader->spec.nodes = reader->nodes = arena_array(&reader->arena, total, sizeof(*reader->nodes));
    for (reader->kind = kinds; reader->kind < kinds + count && !reader->arena.failed;
         reader->kind++)
        nodelist_each(reader->kind->name, add_node, reader);
    if (reader->arena.failed)
        return -1;
    qsort(reader->nodes, reader->spec.node_count, sizeof(*reader->nodes), by_name);
    for (size_t i = 1; i < reader->spec.node_count; i++)
        if (by_name(&reader->nodes[i - 1], &reader->nodes[i]) == 0)
            return problem_set(reader->problem, "the node \"%s\" is listed twice",
                               text_excerpt(reader->nodes[i].name).text);
    return 0;
}

static int check_version(json_object *root, struct problem *problem)
{
    json_object *version = json_object_object_get(root, "version");

    if (!json_object_is_type(version, json_type_int))
        return problem_set(problem, "it is no snapshot: it lacks \"version\": %d",
                           SNAPSHOT_VERSION);
    if (json_object_get_int64(version) != SNAPSHOT_VERSION)
        return problem_set(problem, "it has version %s, and this conduct reads version %d",
                           json_object_get_string(version), SNAPSHOT_VERSION);
    return 0;
}

static json_object *parse_json(const char *json, struct problem *problem)
{
    struct json_tokener *tokener = json_tokener_new();

    if (!tokener) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    json_object *root = json_tokener_parse_ex(tokener, json, -1);
    const enum json_tokener_error error = json_tokener_get_error(tokener);
    const size_t end = json_tokener_get_parse_end(tokener);

    json_tokener_free(tokener);
    if (root && !*ascii_skip_space(json + strnlen(json, end)))
        return root;

    int line = 1;
    for (size_t i = 0; i < end && json[i]; i++)
        line += json[i] == '\n';
    problem_set(problem, "line %d is not valid JSON: %s", line,
                error ? json_tokener_error_desc(error) : "one object expected");
    json_object_put(root);
    return NULL;
}

struct cluster *snapshot_parse(const char *json, struct gpu_sizes sizes, struct problem *problem)
{
    struct problem cause = {"out of memory"};
    struct reader reader = {.problem = &cause};
    struct cluster *cluster = NULL;
    json_object *root = parse_json(json, &cause);

    if (root && check_version(root, &cause) == 0 &&
        read_object(cluster_keys, root, &reader.spec, &cause) == 0 &&
        read_partitions(&reader, root) == 0 && read_nodes(&reader, root) == 0)
        cluster = cluster_create(&reader.spec, sizes, &cause);
    if (!cluster)
        problem_set(problem, "%s", cause.text);
    arena_free(&reader.arena);
    json_object_put(root);
    return cluster;
}

struct cluster *snapshot_load(const char *path, struct gpu_sizes sizes, struct problem *problem)
{
    struct text json = {0};
    struct problem cause;
    struct cluster *cluster = NULL;

    if (file_read(path, SNAPSHOT_MOST_BYTES, &json, problem) == 0) {
        cluster = snapshot_parse(text_string(&json), sizes, &cause);
        if (!cluster)
            problem_set(problem, "%s: %s", path, cause.text);
    }
    text_free(&json);
    return cluster;
}
