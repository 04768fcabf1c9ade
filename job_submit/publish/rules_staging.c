#include "job_submit/publish/rules_staging.h"

#include <stdio.h>

#include "common/file.h"
#include "job_submit/publish/publish_layout.h"

static bool is_among(const char *word, const char *const *words)
{
    while (*words && !settings_same(word, *words))
        words++;
    return *words != NULL;
}

static bool is_public_section(const struct rulebook *rulebook,
                              const struct settings_section *section)
{
    static const char *const kinds[] = {"conduct", "gpu-memory", "data", "program", NULL};

    for (size_t i = 0; i < rulebook->grant_count; i++)
        if (rulebook->grants[i].line == section->line)
            return true;
    return is_among(section->kind, kinds) || rulebook_rule(rulebook, section->kind);
}

/* `rule` is that of the key's section, or NULL. */
static bool is_public_key(const struct rule *rule, const char *key)
{
    static const char *const withheld[] = {"url",        "url_file",    "ca_file",      "state_dir",
                                           "policy_dir", "publish_dir", "metrics_file", NULL};

    for (size_t i = 0; rule && i < rule->policy->setting_count; i++)
        if (settings_same(key, rule->policy->settings[i].name))
            return true;
    return !is_among(key, withheld);
}

static int add_public_section(struct settings_file *file, const struct settings_section *section,
                              const struct rule *rule)
{
    struct settings_section *copy =
        settings_add_section(file, section->kind, section->name, section->line);

    for (size_t i = 0; copy && i < section->count; i++) {
        const struct setting *entry = &section->entries[i];

        if (is_public_key(rule, entry->key) &&
            settings_add_entry(copy, entry->key, entry->value, entry->line) < 0)
            return -1;
    }
    return copy ? 0 : -1;
}

struct settings_file *rules_public_settings(const struct rulebook *rulebook)
{
    const struct settings_file *all = rulebook->sources.settings;
    struct settings_file *file = settings_create(all->path);

    for (size_t i = 0; file && i < all->count; i++) {
        const struct settings_section *section = &all->sections[i];

        if (is_public_section(rulebook, section) &&
            add_public_section(file, section, rulebook_rule(rulebook, section->kind)) < 0) {
            settings_destroy(file);
            return NULL;
        }
    }
    return file;
}

int rules_stage(const struct rulebook *rulebook, struct problem *problem)
{
    const struct sources sources = {.settings = rules_public_settings(rulebook),
                                    .files = rulebook->sources.files};
    char folder[PUBLISH_PATH_MAX];

    (void)snprintf(folder, sizeof(folder), "%s/" STAGING_FOLDER, rulebook->config->state_dir);
    int result = sources.settings ? file_make_folder(folder, 0700, problem)
                                  : problem_set(problem, "out of memory for %s", folder);
    if (result == 0)
        result = sources_save(&sources, rulebook->config->policy_dir, folder, problem);
    settings_destroy(sources.settings);
    return result;
}
