#include "sweep/plan/sweep_plan.h"

#include <json.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/slice.h"
#include "common/units.h"
#include "sweep/base/must.h"

#define VERSION 1
#define COUNT_MARK "{count}"

static const char *const mode_names[] = {
    [SWEEP_OPENMP] = "openmp", [SWEEP_MPI] = "mpi", [SWEEP_OFFLOAD] = "offload"};

#define MEMBER(name, type) #name, json_type_##type, offsetof(struct plan, name)

/* The members that are saved as they stand. An array is a string_list. */
static const struct member {
    const char *key;
    json_type type;
    size_t offset;
} members[] = {
    {MEMBER(name, string)},          {MEMBER(command, array)},   {MEMBER(directory, string)},
    {MEMBER(local, boolean)},        {MEMBER(samples, int)},     {MEMBER(batch, int)},
    {MEMBER(warmup, int)},           {MEMBER(mpi, string)},      {MEMBER(header, string)},
    {MEMBER(metrics, array)},        {MEMBER(copies, array)},    {MEMBER(mail, string)},
    {MEMBER(sbatch_options, array)}, {MEMBER(variables, array)}, {MEMBER(checksums, array)},
};

const char *plan_mode_name(enum sweep_mode mode)
{
    return mode_names[mode];
}

int plan_set_mode(struct plan *plan, const char *name, struct problem *problem)
{
    for (size_t i = 0; i < COUNT_OF(mode_names); i++) {
        if (strcasecmp(name, mode_names[i]) == 0) {
            plan->mode = (enum sweep_mode)i;
            return 0;
        }
    }
    return problem_set(problem, "the mode is openmp, mpi or offload, not %s",
                       text_excerpt(name).text);
}

int plan_batch_total(const struct plan *plan)
{
    return (plan->samples + plan->batch - 1) / plan->batch;
}

void plan_command(const struct plan *plan, int count, struct string_list *words)
{
    for (size_t i = 0; i < plan->command.count; i++) {
        const char *rest = plan->command.items[i];
        struct text word = {0};

        for (const char *mark; (mark = strstr(rest, COUNT_MARK)); rest = mark + strlen(COUNT_MARK))
            text_printf(&word, "%.*s%d", (int)(mark - rest), rest, count);
        text_add(&word, rest);
        string_list_take(words, &word);
    }
}

const char *plan_variable(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->variables.count; i++) {
        struct slice rest = slice_of(plan->variables.items[i]);

        if (slice_skip(&rest, name) && slice_skip(&rest, "="))
            return rest.start;
    }
    return NULL;
}

struct plan_path plan_path(const struct plan *plan, const char *file)
{
    struct plan_path path;

    (void)snprintf(path.text, sizeof(path.text), "%s/%s", plan->folder, file);
    return path;
}

int plan_write_file(const char *path, const struct text *content, struct problem *problem)
{
    const mode_t mask = umask(0);

    umask(mask);
    if (content->failed)
        return problem_set(problem, "out of memory");
    return file_replace(path, text_string(content), content->length, 0666 & ~mask, problem);
}

static json_object *member_to_json(const struct member *member, const void *field)
{
    if (member->type == json_type_boolean)
        return must(json_object_new_boolean(*(const bool *)field));
    if (member->type == json_type_int)
        return must(json_object_new_int(*(const int *)field));
    if (member->type == json_type_string)
        return *(char *const *)field ? must(json_object_new_string(*(char *const *)field)) : NULL;

    const struct string_list *list = field;
    json_object *array = must(json_object_new_array());
    for (size_t i = 0; i < list->count; i++)
        json_object_array_add(array, must(json_object_new_string(list->items[i])));
    return array;
}

int plan_save(const struct plan *plan, struct problem *problem)
{
    json_object *json = must(json_object_new_object());
    json_object *counts = must(json_object_new_array());
    struct text content = {0};

    json_object_object_add(json, "version", json_object_new_int(VERSION));
    json_object_object_add(json, "mode", json_object_new_string(mode_names[plan->mode]));
    json_object_object_add(json, "counts", counts);
    for (size_t i = 0; i < plan->counts.total; i++)
        json_object_array_add(counts, json_object_new_int(plan->counts.items[i]));
    for (const struct member *member = members; member < members + COUNT_OF(members); member++)
        json_object_object_add(json, member->key,
                               member_to_json(member, (const char *)plan + member->offset));
    text_printf(&content, "%s\n",
                json_object_to_json_string_ext(json, JSON_C_TO_STRING_PRETTY |
                                                         JSON_C_TO_STRING_SPACED |
                                                         JSON_C_TO_STRING_NOSLASHESCAPE));

    const int result = plan_write_file(plan_path(plan, PLAN_FILE).text, &content, problem);
    text_free(&content);
    json_object_put(json);
    return result;
}

static bool member_from_json(struct plan *plan, const struct member *member, json_object *value)
{
    void *field = (char *)plan + member->offset;

    if (!json_object_is_type(value, member->type))
        return !value;
    if (member->type == json_type_boolean)
        *(bool *)field = json_object_get_boolean(value);
    else if (member->type == json_type_int)
        *(int *)field = json_object_get_int(value);
    else if (member->type == json_type_string)
        *(const char **)field = must(arena_string(&plan->arena, json_object_get_string(value)));
    for (size_t i = 0; member->type == json_type_array && i < json_object_array_length(value);
         i++) {
        json_object *item = json_object_array_get_idx(value, i);

        if (!json_object_is_type(item, json_type_string))
            return false;
        string_list_add(field, json_object_get_string(item));
    }
    return true;
}

static int from_json(struct plan *plan, json_object *json, struct problem *problem)
{
    const int version = json_object_get_int(json_object_object_get(json, "version"));
    const char *mode = json_object_get_string(json_object_object_get(json, "mode"));
    json_object *counts = json_object_object_get(json, "counts");

    if (version > VERSION)
        return problem_set(problem, "a later release wrote it");
    if (version != VERSION || !mode || !json_object_is_type(counts, json_type_array))
        return problem_set(problem, "it is not the plan of a sweep");
    for (size_t i = 0; i < json_object_array_length(counts); i++)
        if (count_set_add(&plan->counts, json_object_get_int(json_object_array_get_idx(counts, i)),
                          problem) < 0)
            return -1;
    for (const struct member *member = members; member < members + COUNT_OF(members); member++)
        if (!member_from_json(plan, member, json_object_object_get(json, member->key)))
            return problem_set(problem, "\"%s\" has the wrong type", member->key);
    if (!plan->name || !plan->directory || plan->command.count == 0 || plan->counts.total == 0 ||
        plan->samples < 1 || plan->samples > PLAN_MOST_SAMPLES || plan->batch < 1 ||
        plan->batch > PLAN_MOST_SAMPLES || plan->warmup < 0 || plan->warmup > PLAN_MOST_SAMPLES)
        return problem_set(problem, "a value is missing or out of range");
    return plan_set_mode(plan, mode, problem);
}

int plan_parse(struct plan *plan, const char *text, struct problem *problem)
{
    json_object *json = json_tokener_parse(text);
    const int result = from_json(plan, json, problem);

    json_object_put(json);
    return result;
}

int plan_load(struct plan *plan, const char *folder, struct problem *problem)
{
    struct text content = {0};
    char absolute[PATH_MAX];

    if (!realpath(folder, absolute))
        return problem_set_errno(problem, "cannot open the sweep %s", folder);
    plan->folder = must(arena_string(&plan->arena, absolute));

    const struct plan_path path = plan_path(plan, PLAN_FILE);
    if (access(path.text, F_OK) < 0)
        return problem_set_errno(problem, "%s is not the folder of a sweep: %s", folder, PLAN_FILE);

    int result = file_read(path.text, 16 * MIB, &content, problem);
    if (result == 0 && (result = plan_parse(plan, text_string(&content), problem)) < 0)
        problem_set(problem, "cannot use %s: %s", path.text, problem->text);
    text_free(&content);
    return result;
}

void plan_free(struct plan *plan)
{
    for (const struct member *member = members; member < members + COUNT_OF(members); member++)
        if (member->type == json_type_array)
            string_list_free((void *)((char *)plan + member->offset));
    arena_free(&plan->arena);
    *plan = (struct plan){0};
}
