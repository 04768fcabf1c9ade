#include "conduct/site.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "conduct/client/installation.h"
#include "job_submit/publish/publish_layout.h"
#include "job_submit/publish/published_sources.h"
#include "joblog/read/log_files.h"

#define CONFIGLESS_CACHE "/run/slurm/conf/slurm.conf"

const char *site_slurm_conf(void)
{
    const char *chosen = getenv("SLURM_CONF");

    if (chosen && *chosen)
        return chosen;
    if (access(installation.slurm_conf, F_OK) != 0 && access(CONFIGLESS_CACHE, F_OK) == 0)
        return CONFIGLESS_CACHE;
    return installation.slurm_conf;
}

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
    const char *chosen = arguments->config ? arguments->config : getenv("CONDUCT_CONF");
    const char *slurm_conf = site_slurm_conf();

    if (chosen && *chosen) {
        snprintf(path, PATH_MAX, "%s", chosen);
        return is_usable(arguments->config ? "--config" : "CONDUCT_CONF", path, false);
    }
    conduct_config_path_beside(slurm_conf, path);
    /* The controller of a configless site sends no conduct.conf along with slurm.conf. */
    if (access(path, F_OK) != 0 &&
        (strcmp(slurm_conf, CONFIGLESS_CACHE) == 0 || strstr(slurm_conf, "/conf-cache/")))
        conduct_config_path_beside(installation.slurm_conf, path);
    return true;
}

/* NULL after complaining. */
static struct conduct_config *read_config(const struct arguments *arguments,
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

bool site_has_only_publish_dir(const struct conduct_config *config)
{
    size_t entries = 0;

    for (size_t i = 0; i < config->file->count; i++)
        entries += config->file->sections[i].count;
    return *config->publish_dir && entries == 1;
}

bool site_is_login_node(const struct conduct_config *config)
{
    struct sources published = {0};

    if (!*config->publish_dir || access(config->state_dir, F_OK) == 0 || errno != ENOENT)
        return false;

    const bool is_published =
        published_sources_load(&published, config->publish_dir, "", NULL) == 0 || errno != ENOENT;
    sources_free(&published);
    return is_published;
}

/* Whether `local` stands for what is published, and that has loaded. */
static bool load_published(struct sources *sources, const struct conduct_config *local,
                           const struct arguments *arguments, struct problem_list *problems)
{
    const bool has_own_rules = !site_has_only_publish_dir(local);
    struct problem problem;

    if (!*local->publish_dir || (has_own_rules && (arguments->config || arguments->policies)))
        return false;
    if (published_sources_load(sources, local->publish_dir, local->file->path, &problem) == 0)
        return true;
    if (errno != ENOENT)
        problem_list_add(problems, "%s, so the rules in force are not known", problem.text);
    else if (!has_own_rules && access(local->state_dir, F_OK) != 0)
        problem_list_add(problems, "the controller has published no rules in %s",
                         local->publish_dir);
    return false;
}

static bool can_read_log(const char *folder)
{
    struct arena arena = {0};
    const char *const *paths = log_files_list(folder, 0, &arena);
    const bool is_readable = paths && *paths && access(*paths, R_OK) == 0;

    arena_free(&arena);
    return is_readable;
}

struct conduct_config *site_config(const struct arguments *arguments, struct problem_list *problems)
{
    struct conduct_config *local = read_config(arguments, problems);
    struct sources published = {0};

    if (!local || can_read_log(local->state_dir) ||
        !load_published(&published, local, arguments, problems))
        return local;

    struct conduct_config *config = conduct_config_create(settings_copy(published.settings), NULL);
    if (config) {
        snprintf(config->state_dir, PATH_MAX, "%.*s/" RECENT_FOLDER, PATH_MAX - NAME_MAX,
                 local->publish_dir);
        if (access(config->state_dir, X_OK) != 0 && errno == EACCES)
            problem_list_add(problems, "the controller publishes no jobs, because of PrivateData");
    } else {
        terminal_complain("out of memory");
    }
    sources_free(&published);
    conduct_config_destroy(local);
    return config;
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
    if (rulebook)
        memcpy(rulebook->config->state_dir, local->state_dir, PATH_MAX);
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
    struct conduct_config *local =
        is_usable("--policies", arguments->policies, true) ? read_config(arguments, NULL) : NULL;
    struct sources published = {0};

    if (!local)
        return NULL;

    struct rulebook *rulebook =
        may_be_published && load_published(&published, local, arguments, problems)
            ? published_rulebook(&published, local, arguments->policies, problems)
            : own_rulebook(local, arguments, problems);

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
