#include "job_submit/engine/rulebook.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"

#define POLICY_MOST_BYTES MIB
#define RULES_MOST 200

static const char *const fixed_sections[] = {"conduct", "gpu-memory", "notify", "grant"};

struct loading {
    struct rulebook *rulebook;
    const struct sources *last_good;       /* or NULL */
    struct problem_list *problems;         /* of the policies and messages */
    struct problem_list *setting_problems; /* of conduct.conf */
    const char *unloaded[RULES_MOST];      /* the policies that are there but broken */
    size_t unloaded_count;
    bool lacks_folder;
    bool failed; /* for want of memory */
};

/* The length of NAME in NAME.lua, or 0 if that cannot name a rule. */
static size_t id_length(const char *file_name)
{
    const size_t length =
        strspn(file_name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");

    return strcmp(file_name + length, ".lua") == 0 ? length : 0;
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

static struct policy *compile(struct loading *loading, const char *id, const char *path,
                              struct slice source, struct problem *problem)
{
    const struct conduct_config *config = loading->rulebook->config;
    const struct sandbox_budget budget = {config->time_budget, config->memory_budget};
    struct policy *policy = policy_create(id, path, source, budget, problem);

    loading->failed |= !policy && errno == ENOMEM;
    return policy;
}

static struct policy *read_policy(struct loading *loading, const char *id, const char *path,
                                  struct problem *problem)
{
    struct text source = {0};
    struct policy *policy = NULL;

    if (is_fixed_section(id) || rulebook_rule(loading->rulebook, id))
        problem_set(problem, "%s: the name %s is taken", path, id);
    else if (file_read(path, POLICY_MOST_BYTES, &source, problem) < 0)
        loading->failed |= errno == ENOMEM;
    else
        policy = compile(loading, id, path, (struct slice){text_string(&source), source.length},
                         problem);
    text_free(&source);
    return policy;
}

static struct policy *last_good_policy(struct loading *loading, const char *file_name)
{
    struct rulebook *rulebook = loading->rulebook;
    const char *id = arena_slice(&rulebook->arena, (struct slice){file_name, id_length(file_name)});
    const char *path =
        arena_printf(&rulebook->arena, "%s/%s", rulebook->config->policy_dir, file_name);
    const struct source *file = sources_find(loading->last_good, file_name);
    struct problem problem;

    if (!file || !id || !*id || !path || rulebook_rule(rulebook, id) ||
        rulebook->rule_count == RULES_MOST)
        return NULL;
    struct policy *policy = compile(loading, id, path, file->content, &problem);
    if (policy)
        rulebook->stale_count++;
    else /* it may load the next time, with a larger budget or on a calmer machine */
        sources_add(&rulebook->sources, file_name, file->content);
    return policy;
}

static void add_rule(struct loading *loading, const char *file_name, struct policy *policy)
{
    struct rulebook *rulebook = loading->rulebook;

    if (!policy)
        return;
    sources_add(&rulebook->sources, file_name, policy->source);
    if (rule_init(&rulebook->rules[rulebook->rule_count++], policy, rulebook->config->file,
                  loading->setting_problems) < 0)
        loading->failed = true;
}

static void load_policy(struct loading *loading, const char *file_name)
{
    struct arena *arena = &loading->rulebook->arena;
    const char *id = arena_slice(arena, (struct slice){file_name, id_length(file_name)});
    const char *path =
        arena_printf(arena, "%s/%s", loading->rulebook->config->policy_dir, file_name);
    struct problem problem;

    if (!id || !path)
        return;
    if (!*id) {
        problem_list_add(loading->problems,
                         "%s: a policy's name may have only letters, digits, - and _; "
                         "it is NOT enforced",
                         path);
        return;
    }
    struct policy *policy = read_policy(loading, id, path, &problem);
    if (!policy) {
        policy = last_good_policy(loading, file_name);
        problem_list_add(loading->problems, "%s; %s %s", problem.text, id,
                         policy ? "keeps its last good version" : "is NOT enforced");
    }
    if (!policy)
        loading->unloaded[loading->unloaded_count++] = id;
    add_rule(loading, file_name, policy);
}

static void keep_previous_rules(struct loading *loading, int error)
{
    const struct source *file = loading->last_good ? loading->last_good->files : NULL;
    char reason[128];

    loading->failed |= error == ENOMEM;
    loading->lacks_folder = true;
    for (; file; file = file->next)
        add_rule(loading, file->name, last_good_policy(loading, file->name));
    problem_list_add(loading->problems, "%s: %s; %s", loading->rulebook->config->policy_dir,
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
        problem_list_add(loading->problems, "%s has no policies; NO rule is enforced", folder);
    else if (count > RULES_MOST)
        problem_list_add(loading->problems, "%s: only the first %d policies are enforced", folder,
                         RULES_MOST);

    for (int i = 0; i < count; i++) {
        if (i < RULES_MOST)
            load_policy(loading, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    qsort(rulebook->rules, rulebook->rule_count, sizeof(struct rule), by_order);
}

static bool is_unloaded(const struct loading *loading, const char *id)
{
    for (size_t i = 0; i < loading->unloaded_count; i++)
        if (settings_same(id, loading->unloaded[i]))
            return true;
    return false;
}

static void check_section(const struct loading *loading, const struct settings_section *section)
{
    const struct rulebook *rulebook = loading->rulebook;
    const char *known[COUNT_OF(fixed_sections) + RULES_MOST];
    size_t count = 0;

    /* `conduct web` and `data` read theirs. They are not fixed, since a policy may have the name.
     */
    if (settings_same(section->kind, "program") && *section->name)
        return;
    if (is_fixed_section(section->kind) || settings_same(section->kind, "data") ||
        rulebook_rule(rulebook, section->kind) || is_unloaded(loading, section->kind)) {
        if (*section->name)
            problem_list_add(loading->setting_problems, "%s:%d: [%s] takes no name",
                             rulebook->config->file->path, section->line, section->kind);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(fixed_sections); i++)
        known[count++] = fixed_sections[i];
    for (size_t i = 0; i < rulebook->rule_count; i++)
        known[count++] = rulebook->rules[i].policy->id;
    settings_report_unknown(rulebook->config->file, section->line, "section", section->kind, known,
                            count, loading->setting_problems);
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
                            loading->setting_problems) == 0)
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
            catalog_reload(folder, rulebook->config->language, &versions, loading->problems);
    rulebook->stale_count += versions.stale_count;
}

/* Takes over `file`. */
static struct rulebook *build(struct settings_file *file, const char *policy_dir,
                              struct loading loading)
{
    struct conduct_config *config = conduct_config_create(file, loading.setting_problems);
    struct rulebook *rulebook = loading.rulebook = config ? calloc(1, sizeof(*rulebook)) : NULL;

    if (!rulebook) {
        conduct_config_destroy(config);
        return NULL;
    }
    rulebook->config = config;
    if (policy_dir)
        (void)snprintf(config->policy_dir, PATH_MAX, "%s", policy_dir);

    rulebook->sources.settings = settings_copy(config->file);
    rulebook->rules = arena_array(&rulebook->arena, RULES_MOST, sizeof(struct rule));
    if (!rulebook->arena.failed) {
        load_rules(&loading);
        load_grants(&loading);
        load_messages(&loading);
    }
    if (loading.failed || rulebook->arena.failed || !rulebook->catalog ||
        !rulebook->sources.settings || rulebook->sources.arena.failed) {
        rulebook_destroy(rulebook);
        return NULL;
    }
    return rulebook;
}

/* One attempt at loading, and what it found wrong. */
struct attempt {
    struct rulebook *rulebook;
    struct problem_list problems, setting_problems;
};

static void try_settings(struct attempt *attempt, struct settings_file *file,
                         const char *policy_dir, const struct sources *last_good)
{
    attempt->rulebook = build(file, policy_dir,
                              (struct loading){.last_good = last_good,
                                               .problems = &attempt->problems,
                                               .setting_problems = &attempt->setting_problems});
}

static void pass_on(struct problem_list *from, const char *consequence, struct problem_list *to)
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

static bool has_problem(const struct problem_list *list, const struct problem *problem)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(without_place(&list->items[i]), without_place(problem)) == 0)
            return true;
    return false;
}

static bool has_new_problem(const struct problem_list *after, const struct problem_list *before)
{
    for (size_t i = 0; i < after->count; i++)
        if (!has_problem(before, &after->items[i]))
            return true;
    return problem_list_total(after) > problem_list_total(before);
}

/*
 * The settings in force are kept only if the edit has a mistake that they lack, as things stand
 * now: they may speak of a policy that has since been removed, which must not block later edits.
 */
static struct rulebook *choose(struct attempt *edit, const char *policy_dir,
                               const struct sources *last_good, struct problem_list *problems)
{
    struct attempt kept = {0};
    const bool in_doubt =
        last_good && edit->rulebook && problem_list_total(&edit->setting_problems) > 0;

    if (in_doubt)
        try_settings(&kept, settings_copy(last_good->settings), policy_dir, last_good);

    /* If memory ran out, `kept` wins with no rulebook, so that the broken edit does not. */
    const bool keep = in_doubt && (!kept.rulebook || has_new_problem(&edit->setting_problems,
                                                                     &kept.setting_problems));
    struct attempt *winner = keep ? &kept : edit;
    struct attempt *loser = keep ? edit : &kept;

    pass_on(&edit->setting_problems, keep ? "; the last good settings stay in force" : "",
            problems);
    pass_on(&winner->problems, "", problems);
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
    const struct sources *last_good = previous ? &previous->sources : NULL;
    struct attempt edit = {0};

    try_settings(&edit, file, policy_dir, last_good);
    return choose(&edit, policy_dir, last_good, problems);
}

struct rulebook *rulebook_resume(const char *config_path, const char *policy_dir,
                                 const struct sources *last_good, struct problem_list *problems)
{
    struct attempt edit = {0};

    try_settings(&edit, settings_read(config_path, &edit.setting_problems), policy_dir, last_good);
    return choose(&edit, policy_dir, last_good, problems);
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
