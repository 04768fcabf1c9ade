#include "conduct/site.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "conduct/client/installation.h"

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
                      rulebook->config->policy_dir, known.length > 0 ? known.data : "none");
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
    if (arguments->config)
        snprintf(path, PATH_MAX, "%s", arguments->config);
    else
        conduct_config_path_beside(site_slurm_conf(), path);
    return is_usable("--config", arguments->config, false);
}

struct conduct_config *site_config(const struct arguments *arguments, struct problem_list *problems)
{
    char path[PATH_MAX];

    if (!find_config(arguments, path))
        return NULL;

    struct conduct_config *config = conduct_config_create(settings_read(path, problems), problems);
    if (!config)
        terminal_complain("out of memory");
    return config;
}

struct rulebook *site_rulebook(const struct arguments *arguments, struct problem_list *problems)
{
    char path[PATH_MAX];

    if (!find_config(arguments, path) || !is_usable("--policies", arguments->policies, true))
        return NULL;

    /* The controller's last good versions, if this user can read them. A candidate has none. */
    struct sources last_good = {0};
    struct conduct_config *config = arguments->config || arguments->policies
                                        ? NULL
                                        : conduct_config_create(settings_read(path, NULL), NULL);
    const bool is_found = config && sources_load(&last_good, config->state_dir, path, NULL) == 0;
    struct rulebook *rulebook =
        rulebook_resume(path, arguments->policies, is_found ? &last_good : NULL, problems);

    conduct_config_destroy(config);
    sources_free(&last_good);
    if (!rulebook)
        terminal_complain("out of memory");
    return rulebook;
}
