#include "job_submit/publish/rules_staging.h"

#include <stdio.h>
#include <string.h>

#include "common/ascii.h"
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

/* A line that is only a URL reads as the key "https". */
static bool has_url(const struct setting *entry)
{
    return strstr(entry->value, "://") || ascii_starts_with(entry->value, "//");
}

/* `rule` is that of the entry's section, or NULL. */
static bool is_public_entry(const struct rule *rule, const struct setting *entry)
{
    static const char *const withheld[] = {"url",        "url_file",    "ca_file",      "state_dir",
                                           "policy_dir", "publish_dir", "metrics_file", NULL};
    static const char *const may_have_url[] = {"link",        "command",   "setup",
                                               "description", "arguments", NULL};

    for (size_t i = 0; rule && i < rule->policy->setting_count; i++)
        if (settings_same(entry->key, rule->policy->settings[i].name))
            return true;
    return !is_among(entry->key, withheld) &&
           (!has_url(entry) || is_among(entry->key, may_have_url));
}

static int add_public_section(struct settings_file *file, const struct settings_section *section,
                              const struct rule *rule)
{
    struct settings_section *copy =
        settings_add_section(file, section->kind, section->name, section->line);

    if (!copy)
        return -1;
    copy->bad_line = section->bad_line;
    for (size_t i = 0; i < section->count; i++) {
        const struct setting *entry = &section->entries[i];
        char path[PATH_MAX];

        /* A relative path would start at another folder on a login node. */
        const bool is_path = !rule && settings_same(entry->key, "register") &&
                             settings_resolve_path(file, entry->value, path, NULL) == 0;

        /* A grant that is in force has no stray line. */
        if ((settings_same(section->kind, "grant") || is_public_entry(rule, entry)) &&
            settings_add_entry(copy, entry->key, is_path ? path : entry->value, entry->line) < 0)
            return -1;
    }
    return 0;
}

static struct settings_file *public_settings(const struct rulebook *rulebook)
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

/* The rulebook's own sources also have the last good versions that did not load. */
static void add_files_in_force(struct sources *sources, const struct rulebook *rulebook)
{
    for (size_t i = 0; i < rulebook->rule_count; i++)
        sources_add_policy(sources, rulebook->rules[i].policy->sources.files);
    for (const struct source *file = rulebook->sources.files; file; file = file->next)
        if (ascii_starts_with(file->name, MESSAGE_FOLDER "/"))
            sources_add(sources, file->name, file->content);
}

int rules_public_sources(struct sources *sources, const struct rulebook *rulebook)
{
    sources->settings = public_settings(rulebook);
    add_files_in_force(sources, rulebook);
    return sources->settings && !sources->arena.failed ? 0 : -1;
}

int rules_stage(const struct rulebook *rulebook, struct problem *problem)
{
    struct sources sources = {0};
    char folder[PUBLISH_PATH_MAX];

    (void)snprintf(folder, sizeof(folder), "%s/" STAGING_FOLDER, rulebook->config->state_dir);
    int result = rules_public_sources(&sources, rulebook) == 0
                     ? file_make_folder(folder, 0700, problem)
                     : problem_set(problem, "out of memory for %s", folder);
    if (result == 0)
        result = sources_save(&sources, rulebook->config->policy_dir, folder, problem);
    sources_free(&sources);
    return result;
}
