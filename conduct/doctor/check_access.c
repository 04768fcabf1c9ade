#include <errno.h>
#include <grp.h>
#include <libgen.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/ascii.h"
#include "common/notify/notify.h"
#include "conduct/doctor/diagnosis.h"
#include "joblog/log_line.h"

enum permission {
    PERMISSION_YES,
    PERMISSION_NO,
    PERMISSION_UNKNOWN /* only root and the user can know */
};

/* Only the kernel knows of ACLs and read-only mounts, so a child becomes the user and asks it. */
static enum permission permission_of(const struct passwd *user, const char *path, int mode)
{
    int status;

    if (getuid() == user->pw_uid)
        return access(path, mode) == 0 ? PERMISSION_YES : PERMISSION_NO;

    const pid_t child = fork();
    if (child == 0) {
        const bool changed = initgroups(user->pw_name, user->pw_gid) == 0 &&
                             setgid(user->pw_gid) == 0 && setuid(user->pw_uid) == 0;

        _exit(changed ? (int)permission_of(user, path, mode) : PERMISSION_UNKNOWN);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
        return PERMISSION_UNKNOWN;
    return (enum permission)WEXITSTATUS(status);
}

static enum permission may_write_in(const struct passwd *user, const char *folder)
{
    struct stat status;

    if (stat(folder, &status) != 0)
        return errno == EACCES && getuid() != user->pw_uid ? PERMISSION_UNKNOWN : PERMISSION_NO;
    return S_ISDIR(status.st_mode) ? permission_of(user, folder, W_OK | X_OK) : PERMISSION_NO;
}

/* The folder itself, or the nearest above it that exists. */
static const char *nearest_existing(struct doctor *doctor, const char *folder)
{
    char *nearest = arena_string(&doctor->arena, folder);

    while (nearest && access(nearest, F_OK) != 0 && errno == ENOENT && strcmp(nearest, ".") != 0)
        nearest = dirname(nearest);
    return nearest ? nearest : folder;
}

static void require_writable(struct doctor *doctor, const struct passwd *user, const char *folder,
                             bool is_made_by_plugin, const char *loss)
{
    const enum permission permission =
        may_write_in(user, is_made_by_plugin ? nearest_existing(doctor, folder) : folder);

    if (permission == PERMISSION_NO)
        doctor_report(doctor, SEVERITY_PROBLEM,
                      arena_printf(&doctor->arena, "install -d -o %s %s", user->pw_name, folder),
                      "SlurmUser (%s) cannot write in %s, so %s.", user->pw_name, folder, loss);
    else if (permission == PERMISSION_UNKNOWN)
        doctor_report(doctor, SEVERITY_ADVICE, "run conduct doctor as root, or as that user",
                      "You cannot see whether SlurmUser (%s) may write in %s.", user->pw_name,
                      folder);
}

/* A missing file is either no fault, or one that another topic reports. */
static bool is_denied(const struct passwd *user, const char *path, int mode)
{
    return path && access(path, F_OK) == 0 && permission_of(user, path, mode) == PERMISSION_NO;
}

static void require_readable(struct doctor *doctor, const struct passwd *user, const char *path)
{
    if (is_denied(user, path, R_OK))
        doctor_report(doctor, SEVERITY_PROBLEM,
                      "change its owner or mode, or those of the folders above it",
                      "SlurmUser (%s) cannot read %s.", user->pw_name, path);
}

static const char *folder_of(struct doctor *doctor, const char *path)
{
    return dirname(arena_string(&doctor->arena, path));
}

static void check_outputs(struct doctor *doctor, const struct passwd *user)
{
    const struct conduct_config *config = doctor->rulebook->config;
    const char *log = arena_printf(&doctor->arena, "%s/" LOG_NAME, config->state_dir);
    const char *metrics_folder = folder_of(doctor, config->metrics_file);

    require_writable(doctor, user, config->state_dir, true,
                     "no decision is logged and no exception announced");
    if (strcmp(metrics_folder, folder_of(doctor, log)) != 0)
        require_writable(doctor, user, metrics_folder, false, "there are no metrics");

    /* The other files are replaced whole, for which the folder's permission is enough. */
    if (is_denied(user, log, R_OK | W_OK))
        doctor_report(doctor, SEVERITY_PROBLEM,
                      arena_printf(&doctor->arena, "chown %s %s", user->pw_name, log),
                      "SlurmUser (%s) cannot write %s, so no decision is logged.", user->pw_name,
                      log);
}

static void check_inputs(struct doctor *doctor, const struct passwd *user)
{
    const struct conduct_config *config = doctor->rulebook->config;
    const char *messages = arena_printf(&doctor->arena, "%s/" MESSAGE_FOLDER, config->policy_dir);
    const struct sources *sources = &doctor->rulebook->sources;
    struct notify_settings notify;

    notify_read_settings(config->file, &notify, NULL);

    const char *const paths[] = {
        doctor_plugin_path(doctor),
        config->file->path,
        config->policy_dir,
        messages,
        messages ? arena_printf(&doctor->arena, "%s/%s.po", messages, config->language) : NULL,
        messages ? arena_printf(&doctor->arena, "%s/site.po", messages) : NULL,
        notify.url_file,
        notify.ca_file,
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        require_readable(doctor, user, paths[i]);
    for (const struct source *file = sources->files; file; file = file->next)
        if (sources_find(sources, file->name) == file &&
            !ascii_starts_with(file->name, MESSAGE_FOLDER "/"))
            require_readable(doctor, user,
                             arena_printf(&doctor->arena, "%s/%s", config->policy_dir, file->name));
}

/* NULL if this machine has no such user. */
static const struct passwd *slurm_user(const struct doctor *doctor)
{
    const char *name = doctor_setting(doctor, "SlurmUser");
    int64_t uid = 0;

    return name && units_parse_integer(name, &uid, NULL) < 0 ? getpwnam(name)
                                                             : getpwuid((uid_t)uid);
}

/* The highest folder on the way to it that neither everybody nor a group of users may enter. */
static const char *closed_folder(struct doctor *doctor, const struct passwd *user,
                                 const char *folder)
{
    const char *closed = NULL;
    struct stat status;

    for (char *at = arena_string(&doctor->arena, folder); at && strlen(at) > 1; at = dirname(at))
        if (stat(at, &status) == 0 && !(status.st_mode & S_IXOTH) &&
            (!(status.st_mode & S_IXGRP) || status.st_gid == 0 || status.st_gid == user->pw_gid))
            closed = arena_string(&doctor->arena, at);
    return closed;
}

bool doctor_check_publishing(struct doctor *doctor)
{
    const char *folder = doctor->rulebook->config->publish_dir;
    const struct passwd *user = slurm_user(doctor);
    const char *closed = user ? closed_folder(doctor, user, folder) : NULL;

    /* The plugin makes the folder, but none above it. */
    if (user &&
        may_write_in(user, access(folder, F_OK) == 0 ? folder : folder_of(doctor, folder)) ==
            PERMISSION_NO)
        doctor_report(doctor, SEVERITY_PROBLEM,
                      arena_printf(&doctor->arena, "install -d -o %s %s", user->pw_name, folder),
                      "SlurmUser (%s) cannot write in the folder %s, so nothing is published.",
                      user->pw_name, folder);
    else if (closed)
        doctor_report(doctor, SEVERITY_PROBLEM,
                      arena_printf(&doctor->arena, "chmod o+rx %s", closed),
                      "Users cannot enter %s, so they cannot read what is published.", closed);
    else
        return true;
    return false;
}

void check_access(struct doctor *doctor)
{
    const struct passwd *user = slurm_user(doctor);

    if (!user) {
        doctor_report(doctor, SEVERITY_PROBLEM, "create the user, or correct slurm.conf",
                      "SlurmUser=%s is no user of this machine.",
                      doctor_setting(doctor, "SlurmUser"));
        return;
    }
    check_outputs(doctor, user);
    check_inputs(doctor, user);
}
