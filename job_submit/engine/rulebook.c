#include "job_submit/engine/rulebook.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job_submit/engine/policy_run.h"

#define RULES_MOST 200

static const char *const fixed_sections[] = {"conduct", "gpu-memory", "notify", "grant"};

/* One attempt at loading, and what it found wrong. */
struct loading {
    struct rulebook *rulebook;
    const struct sources *last_good;      /* or NULL */
    struct problem_list problems;         /* of the policies and messages */
    struct problem_list setting_problems; /* of conduct.conf */
    const char *unloaded[RULES_MOST];     /* the policies that are there but broken */
    size_t unloaded_count;
    bool lacks_folder;
    bool failed; /* for want of memory */
};

/* The NAME in NAME.lua: empty if that cannot name a rule, and NULL if memory ran out. */
static const char *id_of(struct rulebook *rulebook, const char *file_name)
{
    const size_t length = strspn(file_name, POLICY_NAME_BYTES);

    return strcmp(file_name + length, ".lua") == 0
               ? arena_slice(&rulebook->arena, (struct slice){file_name, length})
               : "";
}

static bool is_fixed_section(const char *kind)
{
    for (size_t i = 0; i < COUNT_OF(fixed_sections); i++)
        if (settings_same(kind, fixed_sections[i]))
            return true;
    return false;
}

const struct rule *rulebook_rule(const struct rulebook *rulebook, const char *id)
{
    for (size_t i = 0; rulebook && i < rulebook->rule_count; i++)
        if (settings_same(id, rulebook->rules[i].policy->id))
            return &rulebook->rules[i];
    return NULL;
}

/* From the policy folder, or from the `stored` version. */
static bool add_rule(struct loading *loading, const char *id, const struct source *stored,
                     struct problem *problem)
{
    struct rulebook *rulebook = loading->rulebook;
    const struct conduct_config *config = rulebook->config;
    const struct sandbox_budget budget = {config->time_budget, config->memory_budget};
    struct policy *policy = policy_create(config->policy_dir, id, stored, budget, problem);

    if (!policy) {
        loading->failed |= errno == ENOMEM;
        return false;
    }
    sources_add_policy(&rulebook->sources, policy->sources.files);
    loading->failed |= rule_init(&rulebook->rules[rulebook->rule_count++], policy, config->file,
                                 &loading->setting_problems) < 0;
    return true;
}

static bool add_last_good_rule(struct loading *loading, const struct source *stored)
{
    struct rulebook *rulebook = loading->rulebook;
    const char *id = stored ? id_of(rulebook, stored->name) : NULL;

    if (!id || !*id || rulebook_rule(rulebook, id) || rulebook->rule_count == RULES_MOST)
        return false;
    if (!add_rule(loading, id, stored, NULL)) {
        /* It may load the next time, with a larger budget or on a calmer machine. */
        sources_add_policy(&rulebook->sources, stored);
        return false;
    }
    rulebook->stale_count++;
    return true;
}

static void load_policy(struct loading *loading, const char *file_name)
{
    const char *folder = loading->rulebook->config->policy_dir;
    const char *id = id_of(loading->rulebook, file_name);
    struct problem problem;

    if (!id)
        return;
    if (!*id) {
        problem_list_add(&loading->problems,
                         "%s/%s: a policy's name may have only letters, digits, - and _; "
                         "it is NOT enforced",
                         folder, file_name);
        return;
    }
    if (is_fixed_section(id) || rulebook_rule(loading->rulebook, id))
        problem_set(&problem, "%s/%s: the name %s is taken", folder, file_name, id);
    else if (add_rule(loading, id, NULL, &problem))
        return;

    const bool is_kept = add_last_good_rule(loading, sources_find(loading->last_good, file_name));
    problem_list_add(&loading->problems, "%s; %s %s", problem.text, id,
                     is_kept ? "keeps its last good version" : "is NOT enforced");
    if (!is_kept)
        loading->unloaded[loading->unloaded_count++] = id;
}

static void keep_previous_rules(struct loading *loading, int error)
{
    const struct source *file = loading->last_good ? loading->last_good->files : NULL;
    char reason[128];

    loading->failed |= error == ENOMEM;
    loading->lacks_folder = true;
    for (; file; file = file->next)
        add_last_good_rule(loading, file);
    problem_list_add(&loading->problems, "%s: %s; %s", loading->rulebook->config->policy_dir,
                     strerror_r(error, reason, sizeof(reason)),
                     loading->rulebook->rule_count > 0 ? "the rules keep their last good versions"
                                                       : "NO rule is enforced");
}

/* Editors keep their locks in hidden files. */
static int is_lua_file(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');

    return dot && strcmp(dot, ".lua") == 0 && *entry->d_name != '.';
}

static int by_order(const void *first, const void *second)
{
    const struct policy *a = ((const struct rule *)first)->policy;
    const struct policy *b = ((const struct rule *)second)->policy;

    return a->order != b->order ? (a->order > b->order) - (a->order < b->order)
                                : strcmp(a->id, b->id);
}

static void load_rules(struct loading *loading)
{
    struct rulebook *rulebook = loading->rulebook;
    const char *folder = rulebook->config->policy_dir;
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_lua_file, alphasort);

    if (count < 0)
        keep_previous_rules(loading, errno);
    else if (count == 0)
        problem_list_add(&loading->problems, "%s has no policies; NO rule is enforced", folder);
    else if (count > RULES_MOST)
        problem_list_add(&loading->problems, "%s: only the first %d policies are enforced", folder,
                         RULES_MOST);

    for (int i = 0; i < count; i++) {
        if (i < RULES_MOST)
            load_policy(loading, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    qsort(rulebook->rules, rulebook->rule_count, sizeof(struct rule), by_order);
}

static void check_section(struct loading *loading, const struct settings_section *section)
{
    const struct rulebook *rulebook = loading->rulebook;
    const char *known[COUNT_OF(fixed_sections) + RULES_MOST];
    size_t count = 0;
    bool is_known = is_fixed_section(section->kind) || rulebook_rule(rulebook, section->kind);

    for (size_t i = 0; i < loading->unloaded_count; i++)
        is_known |= settings_same(section->kind, loading->unloaded[i]);
    /* `conduct web` and `data` read theirs. They are not fixed: a policy may have the name. */
    if (settings_same(section->kind, "program") && *section->name)
        return;
    if (is_known || settings_same(section->kind, "data")) {
        if (*section->name)
            problem_list_add(&loading->setting_problems, "%s:%d: [%s] takes no name",
                             rulebook->config->file->path, section->line, section->kind);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(fixed_sections); i++)
        known[count++] = fixed_sections[i];
    for (size_t i = 0; i < rulebook->rule_count; i++)
        known[count++] = rulebook->rules[i].policy->id;
    settings_report_unknown(rulebook->config->file, section->line, "section", section->kind, known,
                            count, &loading->setting_problems);
}

static void load_grants(struct loading *loading)
{
    struct rulebook *rulebook = loading->rulebook;
    const struct settings_file *file = rulebook->config->file;

    rulebook->grants = arena_array(&rulebook->arena, file->count, sizeof(struct grant));
    for (size_t i = 0; rulebook->grants && i < file->count; i++) {
        const struct settings_section *section = &file->sections[i];

        if (!settings_same(section->kind, "grant"))
            check_section(loading, section);
        else if (grant_init(&rulebook->grants[rulebook->grant_count], file, section,
                            rulebook->rules, rulebook->rule_count, &rulebook->arena,
                            &loading->setting_problems) == 0)
            rulebook->grant_count++;
    }
    for (size_t i = 0; i < rulebook->rule_count; i++) /* their arenas hold the granted values */
        loading->failed |= rulebook->rules[i].policy->arena.failed;
}

static void load_messages(struct loading *loading)
{
    struct rulebook *rulebook = loading->rulebook;
    const char *folder =
        arena_printf(&rulebook->arena, "%s/" MESSAGE_FOLDER, rulebook->config->policy_dir);
    struct catalog_versions versions = {loading->last_good, &rulebook->sources,
                                        loading->lacks_folder, 0};

    if (folder)
        rulebook->catalog =
            catalog_reload(folder, rulebook->config->language, &versions, &loading->problems);
    rulebook->stale_count += versions.stale_count;
}

/* Takes over `file`. loading->rulebook stays NULL if memory runs out. */
static void build(struct loading *loading, struct settings_file *file, const char *policy_dir)
{
    struct conduct_config *config = conduct_config_create(file, &loading->setting_problems);
    struct rulebook *rulebook = loading->rulebook = config ? calloc(1, sizeof(*rulebook)) : NULL;

    if (!rulebook) {
        conduct_config_destroy(config);
        return;
    }
    rulebook->config = config;
    if (policy_dir)
        (void)snprintf(config->policy_dir, PATH_MAX, "%s", policy_dir);

    rulebook->sources.settings = settings_copy(config->file);
    rulebook->rules = arena_array(&rulebook->arena, RULES_MOST, sizeof(struct rule));
    if (!rulebook->arena.failed) {
        load_rules(loading);
        load_grants(loading);
        load_messages(loading);
    }
    if (loading->failed || rulebook->arena.failed || !rulebook->catalog ||
        !rulebook->sources.settings || rulebook->sources.arena.failed) {
        rulebook_destroy(rulebook);
        loading->rulebook = NULL;
    }
}

static void move_problems(struct problem_list *from, const char *consequence,
                          struct problem_list *to)
{
    for (size_t i = 0; i < from->count; i++)
        problem_list_add(to, "%s%s", from->items[i].text, consequence);
    if (to)
        to->dropped += from->dropped;
    problem_list_clear(from);
}

/* An edit may move a mistake to another line. */
static const char *without_place(const struct problem *problem)
{
    const char *end_of_place = strstr(problem->text, ": ");

    return end_of_place ? end_of_place : problem->text;
}

static bool has_new_problem(const struct problem_list *after, const struct problem_list *before)
{
    for (size_t i = 0; i < after->count; i++) {
        bool is_old = false;

        for (size_t j = 0; j < before->count && !is_old; j++)
            is_old = strcmp(without_place(&after->items[i]), without_place(&before->items[j])) == 0;
        if (!is_old)
            return true;
    }
    return problem_list_total(after) > problem_list_total(before);
}

/*
 * The settings in force are kept only if the edit has a mistake that they lack, as things stand
 * now: they may speak of a policy that has since been removed, which must not block later edits.
 */
static struct rulebook *build_or_keep(struct loading *edit, struct settings_file *file,
                                      const char *policy_dir, struct problem_list *problems)
{
    const struct sources *last_good = edit->last_good;
    struct loading kept = {.last_good = last_good};

    build(edit, file, policy_dir);
    const bool in_doubt =
        last_good && edit->rulebook && problem_list_total(&edit->setting_problems) > 0;

    if (in_doubt)
        build(&kept, settings_copy(last_good->settings), policy_dir);

    /* If memory ran out, `kept` wins with no rulebook, so that the broken edit does not. */
    const bool keep = in_doubt && (!kept.rulebook || has_new_problem(&edit->setting_problems,
                                                                     &kept.setting_problems));
    struct loading *winner = keep ? &kept : edit;
    struct loading *loser = keep ? edit : &kept;

    move_problems(&edit->setting_problems, keep ? "; the last good settings stay in force" : "",
                  problems);
    move_problems(&winner->problems, "", problems);
    problem_list_clear(&kept.setting_problems);
    problem_list_clear(&loser->problems);
    rulebook_destroy(loser->rulebook);
    if (keep && kept.rulebook)
        kept.rulebook->stale_count++;
    return winner->rulebook;
}

struct rulebook *rulebook_create(struct settings_file *file, const char *policy_dir,
                                 const struct rulebook *previous, struct problem_list *problems)
{
    struct loading edit = {.last_good = previous ? &previous->sources : NULL};

    return build_or_keep(&edit, file, policy_dir, problems);
}

struct rulebook *rulebook_resume(const char *config_path, const char *policy_dir,
                                 const struct sources *last_good, struct problem_list *problems)
{
    struct loading edit = {.last_good = last_good};

    return build_or_keep(&edit, settings_read(config_path, &edit.setting_problems), policy_dir,
                         problems);
}

struct rulebook *rulebook_load(const char *config_path, const char *policy_dir,
                               const struct rulebook *previous, struct problem_list *problems)
{
    return rulebook_resume(config_path, policy_dir, previous ? &previous->sources : NULL, problems);
}

void rulebook_destroy(struct rulebook *rulebook)
{
    if (!rulebook)
        return;
    for (size_t i = 0; i < rulebook->rule_count; i++)
        policy_destroy(rulebook->rules[i].policy);
    catalog_destroy(rulebook->catalog);
    conduct_config_destroy(rulebook->config);
    sources_free(&rulebook->sources);
    arena_free(&rulebook->arena);
    free(rulebook);
}
