#include "web/base/web_account.h"

#include <libgen.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/settings/site_paths.h"
#include "job_submit/publish/published_sources.h"
#include "web/base/typed_text.h"

static const char *real_path(const char *path, struct arena *arena)
{
    char *real = path ? realpath(path, NULL) : NULL;
    const char *kept = arena_string(arena, real);

    free(real);
    return kept;
}

static const char *folder_of(const char *path, struct arena *arena)
{
    return dirname(arena_string(arena, path));
}

/* The one folder of the server's PATH that tools need. */
static const char *slurm_folder(struct arena *arena)
{
    struct slice rest = slice_of(getenv("PATH"));
    struct slice folder;

    while (slice_next(&rest, ":", &folder)) {
        const char *name = arena_slice(arena, folder);

        if (name && *name == '/' && access(arena_printf(arena, "%s/sbatch", name), X_OK) == 0)
            return name;
    }
    return NULL;
}

/* Adds those that are set. Tools run in other folders than the server's, so paths are made whole.
 */
static void add_site_variables(const char **env, struct arena *arena)
{
    static const struct {
        const char *name;
        bool is_path;
    } variables[] = {{"SLURM_CONF", true}, {"SLURM_CONF_SERVER", false}, {"CONDUCT_CONF", true}};

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *name = variables[i].name, *value = getenv(name);

        if (value && *value)
            *env++ = variables[i].is_path && *value != '/'
                         ? arena_printf(arena, "%s=%s/%s", name, real_path(".", arena), value)
                         : arena_printf(arena, "%s=%s", name, value);
    }
    *env = NULL;
}

static int make_jobs_folder(struct web_account *account, const char *folder, struct arena *arena,
                            struct problem *problem)
{
    if (file_make_folder(folder, 0700, problem) < 0)
        return problem_set(problem, "%s. Name another folder with --jobs-dir", problem->text);
    account->jobs_folder = real_path(folder, arena);
    if (!account->jobs_folder || access(account->jobs_folder, W_OK | X_OK) != 0)
        return problem_set_errno(problem, "cannot keep jobs in %s", text_excerpt(folder).text);

    /* Slurm reads these two as a pattern in the path of a job's output. */
    if (!typed_is_line(account->jobs_folder) || strpbrk(account->jobs_folder, "%\\"))
        return problem_set(problem, "%s has a character that Slurm misreads. Use --jobs-dir",
                           text_excerpt(account->jobs_folder).text);
    return 0;
}

int web_account_load(struct web_account *account, const char *jobs_folder, struct arena *arena,
                     struct problem *problem)
{
    const struct passwd *entry = getpwuid(geteuid());
    const char *self = real_path("/proc/self/exe", arena);
    const char *slurm = slurm_folder(arena);
    const char *home = getenv("HOME");
    const char **env = account->env;
    char settings[PATH_MAX];

    if (!entry)
        return problem_set(problem, "the name service does not say who you are");
    if (!self)
        return problem_set_errno(problem, "cannot find this program's folder");
    if (!slurm)
        return problem_set(problem, "sbatch is not in PATH. Run this on a login node");

    /* The server looks for tools there too, and so never in a folder of uploads. */
    const char *path = arena_printf(arena, "%s:/usr/local/bin:/usr/bin:/bin", slurm);
    if (!path || setenv("PATH", path, 1) != 0)
        return problem_set(problem, "out of memory");

    account->user = arena_string(arena, entry->pw_name);
    account->home = arena_string(arena, home && *home == '/' ? home : entry->pw_dir);
    account->conduct = arena_printf(arena, "%s/conduct", folder_of(self, arena));
    *env++ = arena_printf(arena, "HOME=%s", account->home);
    *env++ = arena_printf(arena, "USER=%s", account->user);
    *env++ = arena_printf(arena, "LOGNAME=%s", account->user);
    *env++ = arena_printf(arena, "SHELL=%s", entry->pw_shell);
    *env++ = arena_printf(arena, "PATH=%s", path);
    *env++ = "LANG=C.UTF-8";
    add_site_variables(env, arena);

    site_conduct_conf(settings);
    account->settings = arena_string(arena, settings);
    if (!jobs_folder)
        jobs_folder = arena_printf(arena, "%s/conduct-jobs", account->home);
    if (arena->failed)
        return problem_set(problem, "out of memory");
    return make_jobs_folder(account, jobs_folder, arena, problem);
}

struct settings_file *web_account_settings(const struct web_account *account,
                                           struct problem_list *problems)
{
    struct settings_file *file = settings_read(account->settings, NULL);
    struct problem problem;

    if (file && published_settings_add(file, &problem) < 0)
        problem_list_add(problems, "%s", problem.text);
    return file;
}
