#include "job_submit/engine/conduct_config.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/notify/notify.h"
#include "common/slurm/nodelist.h"
#include "common/units.h"
#include "job_submit/model/seat.h"

#define KEY(member, kind)                                                                          \
    .key = #member, .type = (kind), .offset = offsetof(struct conduct_config, member)

const char *const mode_names[] = {"enforce", "warn", "audit", "off", NULL};

static const struct setting_spec conduct_keys[] = {
    {KEY(mode, SETTING_CHOICE), .choices = mode_names},
    {KEY(policy_dir, SETTING_PATH)},
    {KEY(state_dir, SETTING_PATH)},
    {KEY(publish_dir, SETTING_PATH)},
    {KEY(metrics_file, SETTING_PATH)},
    {KEY(language, SETTING_TEXT)},
    {KEY(seats, SETTING_INTEGER), .least = 1, .most = SEATS_MOST},
    {KEY(count_shared_gpus, SETTING_BOOL)},
    {KEY(judge_admins, SETTING_BOOL)},
    {KEY(time_budget, SETTING_DURATION), .least = 1, .most = 5000},
    {KEY(memory_budget, SETTING_SIZE), .least = MIB, .most = 4 * GIB},
};

static void read_conduct(struct conduct_config *config, struct problem_list *problems)
{
    const struct settings_file *file = config->file;
    struct problem problem;

    config->language = "en";
    config->seats = 100;
    config->count_shared_gpus = true;
    config->time_budget = 50;
    config->memory_budget = 64 * MIB;
    (void)snprintf(config->state_dir, PATH_MAX, "/var/lib/slurm/conduct");
    if (settings_resolve_path(file, "conduct.d", config->policy_dir, &problem) < 0)
        problem_list_add(problems, "%s: %s", file->path, problem.text);

    settings_bind(file, settings_section(file, "conduct"), conduct_keys, COUNT_OF(conduct_keys),
                  config, problems);
    if (!*config->metrics_file)
        (void)snprintf(config->metrics_file, PATH_MAX, "%.*s/conduct.prom", PATH_MAX - 16,
                       config->state_dir);
}

/* "a100 = 80G", or for some nodes only "a100@gpu[01-04] = 40G". */
static int read_gpu_size(const struct setting *entry, struct gpu_size *size, struct arena *arena,
                         struct problem *problem)
{
    struct slice rest = slice_of(entry->key);
    struct slice type;
    struct slice nodes;
    int64_t bytes;

    slice_next(&rest, "@", &type);
    *size = (struct gpu_size){.type = arena_slice(arena, type)};
    if (slice_next(&rest, "@", &nodes))
        size->nodes = arena_slice(arena, nodes);
    if (!nodelist_is_valid(size->nodes))
        return problem_set(problem, "what follows the @ is no list of nodes");
    if (units_parse_size(entry->value, &bytes, problem) < 0)
        return -1;
    if (bytes < 256 * MIB)
        return problem_set(problem, "no GPU has just %s; give a unit, as in 80G",
                           units_size_label(bytes).text);
    size->memory = bytes / MIB;
    return 0;
}

static void read_gpu_sizes(struct conduct_config *config, struct problem_list *problems)
{
    const struct settings_section *section = settings_section(config->file, "gpu-memory");
    const size_t count = section ? section->count : 0;
    struct gpu_size *sizes = arena_array(&config->arena, count, sizeof(*sizes));
    struct problem problem;

    config->gpu_sizes.items = sizes;
    for (size_t i = 0; sizes && i < count; i++) {
        const struct setting *entry = &section->entries[i];

        if (read_gpu_size(entry, &sizes[config->gpu_sizes.count], &config->arena, &problem) == 0)
            config->gpu_sizes.count++;
        else
            problem_list_add(problems, "%s:%d: %s: %s", config->file->path, entry->line, entry->key,
                             problem.text);
    }
}

struct conduct_config *conduct_config_create(struct settings_file *file,
                                             struct problem_list *problems)
{
    struct conduct_config *config = file ? calloc(1, sizeof(*config)) : NULL;
    struct notify_settings notify;

    if (!config) {
        settings_destroy(file);
        return NULL;
    }
    config->file = file;
    read_conduct(config, problems);
    read_gpu_sizes(config, problems);
    notify_read_settings(file, &notify, problems); /* for its problems: the recorder uses it */
    if (config->arena.failed) {
        conduct_config_destroy(config);
        return NULL;
    }
    return config;
}

void conduct_config_destroy(struct conduct_config *config)
{
    if (!config)
        return;
    settings_destroy(config->file);
    arena_free(&config->arena);
    free(config);
}
