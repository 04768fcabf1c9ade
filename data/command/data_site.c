#include "data/command/data_site.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/cli/terminal.h"
#include "common/settings/settings.h"
#include "common/settings/site_paths.h"
#include "data/base/allocate.h"
#include "job_submit/publish/published_sources.h"

static struct settings_file *read_settings(const struct arguments *arguments,
                                           struct problem_list *problems)
{
    struct problem problem;
    char path[PATH_MAX];

    site_conduct_conf(path);
    struct settings_file *file =
        allocated(settings_read(arguments->config ? arguments->config : path, problems));

    if (!settings_find(settings_section(file, "data"), "register") &&
        published_settings_add(file, &problem) < 0)
        problem_list_add(problems, "%s", problem.text);
    return file;
}

static void print_problems(const struct problem_list *problems)
{
    for (size_t i = 0; i < problems->count; i++)
        terminal_complain("%s", problems->items[i].text);
    if (problems->dropped > 0)
        terminal_complain("and %zu more problems", problems->dropped);
}

/* Mistakes elsewhere in the file are told only if they may be why no register is named. */
struct data_register *data_site_register(const struct arguments *arguments, bool is_needed)
{
    static const struct setting_spec key = {.key = "register", .type = SETTING_PATH};
    struct problem_list problems = {0};
    struct settings_file *file = read_settings(arguments, &problems);
    struct data_register *shared = NULL;
    struct problem problem;
    char path[PATH_MAX] = "";

    settings_bind(file, settings_section(file, "data"), &key, 1, path, &problems);
    if (*path) {
        shared = register_open(path, &problem);
        if (shared)
            print_problems(&shared->skipped);
        else
            terminal_complain("%s", problem.text);
    } else if (is_needed || arguments->config) {
        print_problems(&problems);
        terminal_complain("there is no register: %s %s `register = FOLDER` under [data]",
                          file->path, file->missing ? "does not exist; it should have" : "lacks");
    }
    problem_list_clear(&problems);
    settings_destroy(file);
    return shared;
}

struct hash_cache *data_site_cache(void)
{
    const char *chosen = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    struct problem problem;
    char folder[PATH_MAX];

    if (chosen && *chosen == '/')
        snprintf(folder, sizeof(folder), "%s/conduct", chosen);
    else if (home && *home == '/')
        snprintf(folder, sizeof(folder), "%s/.cache/conduct", home);
    else
        return NULL;

    struct hash_cache *cache = hash_cache_open(folder, time(NULL), &problem);
    if (!cache)
        terminal_complain("going on without a cache: %s", problem.text);
    return cache;
}
