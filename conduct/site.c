#include "conduct/site.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "job_submit/publish/publish_layout.h"
#include "job_submit/publish/published_sources.h"
#include "job_submit/publish/recent_jobs.h"
#include "joblog/read/log_files.h"

void site_complain(const struct problem_list *problems)
{
    for (size_t i = 0; i < problems->count; i++)
        terminal_complain("%s", problems->items[i].text);
    if (problems->dropped > 0)
        terminal_complain("and %zu more problems", problems->dropped);
}

int site_complain_of_rule(const struct rulebook *rulebook, const char *id)
{
    struct text known = {0};

    for (size_t i = 0; i < rulebook->rule_count; i++)
        text_printf(&known, "%s%s", i > 0 ? ", " : "", rulebook->rules[i].policy->id);
    terminal_complain("there is no rule %s in %s, which has: %s", text_excerpt(id).text,
                      rulebook->rule_count > 0 ? rulebook->rules[0].policy->folder
                                               : rulebook->config->policy_dir,
                      known.length > 0 ? known.data : "none");
    text_free(&known);
    return STATUS_TROUBLE;
}

/* A missing file means all defaults, which nobody who names one has in mind. */
static bool is_usable(const char *option, const char *path, bool wants_folder)
{
    struct stat status;

    if (!path)
        return true;
    if (access(path, R_OK) == 0 && stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode) == wants_folder)
            return true;
        errno = wants_folder ? ENOTDIR : EISDIR;
    }
    terminal_complain("%s %s: %s", option, path, strerror(errno));
    return false;
}

/* `path` has PATH_MAX bytes. False after complaining. */
static bool find_config(const struct arguments *arguments, char *path)
{
    const char *chosen = getenv("CONDUCT_CONF");

    if (arguments->config) {
        snprintf(path, PATH_MAX, "%s", arguments->config);
        return is_usable("--config", path, false);
    }
    site_conduct_conf(path);
    return !chosen || !*chosen || is_usable("CONDUCT_CONF", path, false);
}

struct conduct_config *site_own_config(const struct arguments *arguments,
                                       struct problem_list *problems)
{
    char path[PATH_MAX];

    if (!find_config(arguments, path))
        return NULL;

    struct conduct_config *config = conduct_config_create(settings_read(path, problems), problems);
    if (!config)
        terminal_complain("out of memory");
    return config;
}

bool site_is_rules_section(const struct settings_section *section)
{
    return !settings_same(section->kind, "data") && !settings_same(section->kind, "program");
}

bool site_has_only_publish_dir(const struct conduct_config *config)
{
    size_t entries = 0;

    for (size_t i = 0; i < config->file->count; i++)
        if (site_is_rules_section(&config->file->sections[i]))
            entries += config->file->sections[i].count;
    return *config->publish_dir && entries == 1;
}

/* Or a machine that shares the controller's files. Sets errno. */
static bool is_controller_machine(const struct conduct_config *config)
{
    return access(config->state_dir, F_OK) == 0;
}

bool site_is_login_node(const struct conduct_config *config)
{
    struct sources published = {0};

    if (!*config->publish_dir || is_controller_machine(config) ||
        (errno != ENOENT && !site_has_only_publish_dir(config)))
        return false;

    const bool is_published =
        published_sources_load(&published, config->publish_dir, "", NULL) == 0 || errno != ENOENT;
    sources_free(&published);
    return is_published;
}

enum origin {
    ORIGIN_OWN_FILES,
    ORIGIN_PUBLISHED, /* `sources` is filled */
    ORIGIN_UNKNOWN,   /* `problem` is */
};

/* The controller's machine can do without publish_dir, and a candidate needs none. */
static enum origin load_published(struct sources *sources, const struct conduct_config *local,
                                  const struct arguments *arguments, struct problem *problem)
{
    const bool is_candidate =
        (arguments->config || arguments->policies) && !site_has_only_publish_dir(local);

    if (!*local->publish_dir || is_candidate)
        return ORIGIN_OWN_FILES;
    if (published_sources_load(sources, local->publish_dir, local->file->path, problem) == 0)
        return ORIGIN_PUBLISHED;
    return is_controller_machine(local) ? ORIGIN_OWN_FILES : ORIGIN_UNKNOWN;
}

static bool can_read_log(const char *folder)
{
    struct arena arena = {0};
    const char *const *paths = log_files_list(folder, 0, &arena);
    const bool is_readable = paths && *paths && access(*paths, R_OK) == 0;

    arena_free(&arena);
    return is_readable;
}

/* NULL after complaining. */
static struct conduct_config *published_config(const struct sources *published,
                                               const char *publish_dir)
{
    struct conduct_config *config = conduct_config_create(settings_copy(published->settings), NULL);

    if (!config) {
        terminal_complain("out of memory");
        return NULL;
    }
    snprintf(config->state_dir, PATH_MAX, "%.*s/" RECENT_FOLDER, PATH_MAX - NAME_MAX, publish_dir);
    if (access(config->state_dir, F_OK) == 0 || errno != ENOENT)
        return config;
    terminal_complain("the controller publishes no jobs, because of Slurm's PrivateData. The log "
                      "on its machine is only for Slurm's user and group, and root.");
    conduct_config_destroy(config);
    return NULL;
}

struct conduct_config *site_log_config(const struct arguments *arguments, bool *is_published,
                                       struct problem_list *problems)
{
    struct conduct_config *local = site_own_config(arguments, problems), *config = NULL;
    struct sources published = {0};
    struct problem problem;
    const enum origin origin = !local || can_read_log(local->state_dir)
                                   ? ORIGIN_OWN_FILES
                                   : load_published(&published, local, arguments, &problem);

    *is_published = origin == ORIGIN_PUBLISHED;
    if (origin == ORIGIN_OWN_FILES)
        return local;
    if (*is_published)
        config = published_config(&published, local->publish_dir);
    else
        terminal_complain("%s", problem.text);
    sources_free(&published);
    conduct_config_destroy(local);
    return config;
}

void site_print_published_note(void)
{
    terminal_print(STYLE_DIM, "From the published copy of the log, which has %d days at most.\n",
                   RECENT_DAYS);
}

struct rulebook *site_stored_rulebook(const struct sources *stored, const char *file,
                                      struct problem_list *problems)
{
    /* A file is no folder of policies, so each rule keeps its stored version. */
    struct rulebook *rulebook = rulebook_create(settings_copy(stored->settings), file,
                                                &(struct rulebook){.sources = *stored}, NULL);

    for (const struct source *source = stored->files; rulebook && source; source = source->next) {
        const size_t length = strspn(source->name, POLICY_NAME_BYTES);
        const char *id = arena_slice(&rulebook->arena, (struct slice){source->name, length});

        if (id && strcmp(source->name + length, ".lua") == 0 && !rulebook_rule(rulebook, id))
            problem_list_add(problems,
                             "%s: the rule %s does not load here; install the controller's "
                             "version of slurm-conduct",
                             file, id);
    }
    if (rulebook)
        rulebook->stale_count = 0;
    return rulebook;
}

static struct rulebook *published_rulebook(const struct sources *published,
                                           const struct conduct_config *local, const char *policies,
                                           struct problem_list *problems)
{
    char file[PUBLISH_PATH_MAX];

    snprintf(file, sizeof(file), "%s/" PUBLISHED_RULES, local->publish_dir);
    struct rulebook *rulebook =
        policies ? rulebook_create(settings_copy(published->settings), policies, NULL, problems)
                 : site_stored_rulebook(published, file, problems);

    /* The folders that `test` and `replay` read are this machine's. */
    if (rulebook && !policies)
        memcpy(rulebook->config->policy_dir, local->policy_dir, PATH_MAX);
    if (rulebook) {
        memcpy(rulebook->config->state_dir, local->state_dir, PATH_MAX);
        memcpy(rulebook->config->publish_dir, local->publish_dir, PATH_MAX);
    }
    return rulebook;
}

static struct rulebook *own_rulebook(const struct conduct_config *local,
                                     const struct arguments *arguments,
                                     struct problem_list *problems)
{
    /* The controller's last good versions, if this user can read them. A candidate has none. */
    const char *path = local->file->path;
    struct sources last_good = {0};
    const bool is_found = !arguments->config && !arguments->policies &&
                          sources_load(&last_good, local->state_dir, path, NULL) == 0;
    struct rulebook *rulebook =
        rulebook_resume(path, arguments->policies, is_found ? &last_good : NULL, problems);

    sources_free(&last_good);
    return rulebook;
}

static struct rulebook *load_rulebook(const struct arguments *arguments, bool may_be_published,
                                      struct problem_list *problems)
{
    struct conduct_config *local = is_usable("--policies", arguments->policies, true)
                                       ? site_own_config(arguments, NULL)
                                       : NULL;
    struct sources published = {0};
    struct problem problem;

    if (!local)
        return NULL;

    const enum origin origin = may_be_published
                                   ? load_published(&published, local, arguments, &problem)
                                   : ORIGIN_OWN_FILES;
    if (origin == ORIGIN_UNKNOWN)
        problem_list_add(problems, "%s, so the rules in force are not known", problem.text);

    struct rulebook *rulebook =
        origin == ORIGIN_PUBLISHED
            ? published_rulebook(&published, local, arguments->policies, problems)
            : own_rulebook(local, arguments, origin == ORIGIN_UNKNOWN ? NULL : problems);

    sources_free(&published);
    conduct_config_destroy(local);
    if (!rulebook)
        terminal_complain("out of memory");
    return rulebook;
}

struct rulebook *site_rulebook(const struct arguments *arguments, struct problem_list *problems)
{
    return load_rulebook(arguments, true, problems);
}

struct rulebook *site_own_rulebook(const struct arguments *arguments, struct problem_list *problems)
{
    return load_rulebook(arguments, false, problems);
}
