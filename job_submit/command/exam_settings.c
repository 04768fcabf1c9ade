#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/notify.h"
#include "job_submit/command/exam.h"
#include "job_submit/command/permission.h"

void exam_grants(struct exam *exam)
{
    const struct rulebook *rulebook = exam->rulebook;
    const char *path = rulebook->config->file->path;

    for (const struct grant *grant = rulebook->grants;
         grant < rulebook->grants + rulebook->grant_count; grant++) {
        if (exam->now >= grant->lapses)
            exam_find(exam, SEVERITY_ADVICE, "remove it, or give it a later date",
                      "%s:%d: [grant %s] lapsed after %s.", path, grant->line, grant->name,
                      grant->until);
        else if (!grant->users && !grant->groups && !exam->cluster->accounts_enforced)
            exam_find(exam, SEVERITY_PROBLEM,
                      "name a user or a group in it, or set AccountingStorageEnforce=associations",
                      "%s:%d: [grant %s] has no effect: it names only an account, and here anyone "
                      "can claim any account.",
                      path, grant->line, grant->name);
    }
}

static const struct passwd *slurm_user(const struct exam *exam)
{
    const char *name = exam_setting(exam, "SlurmUser");
    int64_t uid = 0;

    return name && units_parse_integer(name, &uid, NULL) < 0 ? getpwnam(name)
                                                             : getpwuid((uid_t)uid);
}

/* The plugin creates what is missing, so the nearest folder that exists must let it. */
static enum permission may_fill(struct exam *exam, const struct passwd *user, const char *folder)
{
    char *nearest = arena_string(&exam->arena, folder);
    struct stat status;

    while (nearest && stat(nearest, &status) != 0) {
        if (errno != ENOENT)
            return errno == EACCES && getuid() != user->pw_uid ? PERMISSION_UNKNOWN : PERMISSION_NO;
        nearest = dirname(nearest);
    }
    return nearest && S_ISDIR(status.st_mode) ? permission_of(user, nearest, W_OK | X_OK)
                                              : PERMISSION_NO;
}

static void require_writable(struct exam *exam, const struct passwd *user, const char *folder,
                             const char *loss)
{
    const enum permission permission = may_fill(exam, user, folder);

    if (permission == PERMISSION_NO)
        exam_find(exam, SEVERITY_PROBLEM,
                  arena_printf(&exam->arena, "install -d -o %s %s", user->pw_name, folder),
                  "SlurmUser (%s) cannot write in %s, so %s.", user->pw_name, folder, loss);
    else if (permission == PERMISSION_UNKNOWN)
        exam_find(exam, SEVERITY_ADVICE, "run conduct doctor as root, or as that user",
                  "You cannot see whether SlurmUser (%s) may write in %s.", user->pw_name, folder);
}

static void require_readable(struct exam *exam, const struct passwd *user, const char *path)
{
    if (*path && access(path, F_OK) == 0 && permission_of(user, path, R_OK) == PERMISSION_NO)
        exam_find(exam, SEVERITY_PROBLEM,
                  "change its owner or mode, or those of the folders above it",
                  "SlurmUser (%s) cannot read %s.", user->pw_name, path);
}

void exam_access(struct exam *exam)
{
    const struct config *config = exam->rulebook->config;
    const struct passwd *user = slurm_user(exam);
    char *metrics = arena_string(&exam->arena, config->metrics_file);
    const char *metrics_folder = metrics ? dirname(metrics) : config->state_dir;
    struct notify_settings notify;

    if (!user) {
        exam_find(exam, SEVERITY_PROBLEM, "create the user, or correct slurm.conf",
                  "SlurmUser=%s is no user of this machine.", exam_setting(exam, "SlurmUser"));
        return;
    }
    require_writable(exam, user, config->state_dir,
                     "no decision is logged and no exception announced");
    if (strncmp(metrics_folder, config->state_dir, strlen(metrics_folder)) != 0)
        require_writable(exam, user, metrics_folder, "there are no metrics");
    require_readable(exam, user, config->file->path);
    for (size_t i = 0; i < exam->rulebook->rule_count; i++)
        require_readable(exam, user, exam->rulebook->rules[i].policy->path);
    notify_read_settings(config->file, &notify, NULL);
    require_readable(exam, user, notify.url_file);
    require_readable(exam, user, notify.ca_file);
}

static bool is_public(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && (status.st_mode & S_IROTH);
}

void exam_notify(struct exam *exam)
{
    const struct settings_file *file = exam->rulebook->config->file;
    struct notify_settings notify;
    struct problem problem;

    notify_read_settings(file, &notify, NULL);
    if (!notify_is_on(&notify))
        return;
    if (*notify.url && is_public(file->path))
        exam_find(exam, SEVERITY_PROBLEM,
                  "move it to a file that only SlurmUser can read, and name that with url_file",
                  "The webhook's URL is in %s, where every user can read it and so post to the "
                  "lab's chat.",
                  file->path);
    if (*notify.url_file && is_public(notify.url_file))
        exam_find(exam, SEVERITY_PROBLEM,
                  arena_printf(&exam->arena, "chmod o-r %s", notify.url_file),
                  "The webhook's URL is in %s, where every user can read it and so post to the "
                  "lab's chat.",
                  notify.url_file);

    /* It is right that an ordinary user cannot read it. */
    if (*notify.url_file && access(notify.url_file, R_OK) != 0 && errno == EACCES)
        return;
    if (notify_check(&notify, &problem) < 0)
        exam_find(exam, SEVERITY_PROBLEM, "mend that, or remove [notify] from conduct.conf",
                  "Nothing can be announced: %s.", problem.text);
}
