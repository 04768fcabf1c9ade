#include "job_submit/publish/publish_copy.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "job_submit/engine/rulebook_sources.h"
#include "job_submit/publish/publish_layout.h"
#include "joblog/log_line.h"

#define UNFINISHED ".unfinished"
#define CHILD_STACK_BYTES (128 * 1024)
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
#define FOLDER_MODE 0755
#define FILE_MODE 0644

/* A staged folder and its published copy, both open. The functions below give 0 or an errno. */
struct folders {
    int from, to;
    const struct publish_copy *copy;
};

/* Some shared filesystems keep only whole seconds. */
static bool is_current(struct folders folders, const struct stat *staged, const char *name)
{
    struct stat published;

    return staged->st_ctime < folders.copy->since &&
           fstatat(folders.to, name, &published, AT_SYMLINK_NOFOLLOW) == 0 &&
           published.st_size == staged->st_size && published.st_mtime == staged->st_mtime &&
           S_ISREG(published.st_mode) && published.st_mode & S_IROTH;
}

static int write_unfinished(struct folders folders, int from, const struct stat *staged)
{
    const struct timespec times[] = {staged->st_mtim, staged->st_mtim};

    unlinkat(folders.to, UNFINISHED, 0);
    const int to = openat(folders.to, UNFINISHED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (to < 0)
        return errno;

    const bool is_written = file_copy(from, to) == 0 && fchmod(to, FILE_MODE) == 0 &&
                            fsync(to) == 0 && futimens(to, times) == 0;
    const int error = is_written ? 0 : errno;
    return close(to) < 0 && !error ? errno : error;
}

static int replace(struct folders folders, int from, const char *name)
{
    struct stat staged;

    if (fstat(from, &staged) < 0)
        return errno;
    if (is_current(folders, &staged, name))
        return 0;

    const int error =
        folders.copy->is_cancelled ? ECANCELED : write_unfinished(folders, from, &staged);
    if (error || folders.copy->is_cancelled)
        return error ? error : ECANCELED;
    return renameat(folders.to, UNFINISHED, folders.to, name) < 0 ? errno : 0;
}

static int copy_as(struct folders folders, const char *name, const char *new_name)
{
    const int from = openat(folders.from, name, O_RDONLY | O_CLOEXEC);

    if (from < 0)
        return errno;

    const int error = replace(folders, from, new_name);
    close(from);
    return error;
}

static int copy_log(struct folders folders, const char *name)
{
    return copy_as(folders, name, name);
}

static int remove_unless_shown(struct folders folders, const char *name)
{
    if (folders.copy->shows_jobs &&
        (faccessat(folders.from, name, F_OK, 0) == 0 || errno != ENOENT))
        return 0;
    if (folders.copy->is_cancelled)
        return ECANCELED;
    return unlinkat(folders.to, name, 0) < 0 && errno != ENOENT ? errno : 0;
}

/* Goes on after an error, and gives the first. opendir() would allocate. */
static int each_log(int folder, int (*act)(struct folders folders, const char *name),
                    struct folders folders)
{
    alignas(struct dirent64) char entries[8192];
    long length;
    int first_error = 0;

    while ((length = syscall(SYS_getdents64, folder, entries, sizeof(entries))) > 0) {
        for (long at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            const bool is_log = strncmp(entry->d_name, LOG_NAME, strlen(LOG_NAME)) == 0;
            const int error = is_log ? act(folders, entry->d_name) : 0;

            first_error = first_error ? first_error : error;
            at += entry->d_reclen;
        }
    }
    return length < 0 ? errno : first_error;
}

static int update_logs(struct folders folders)
{
    /* Whoever may write in publish_dir may rename a state_dir that was put there. */
    if (faccessat(folders.to, SOURCES_FILE, F_OK, 0) == 0)
        return EEXIST;

    const int error = each_log(folders.to, remove_unless_shown, folders);
    if (error || folders.copy->shows_jobs)
        return error ? error : each_log(folders.from, copy_log, folders);
    unlinkat(folders.to, UNFINISHED, 0);
    return 0;
}

static int update_recent_jobs(struct folders parents)
{
    const bool shows_jobs = parents.copy->shows_jobs;
    struct folders folders = parents;

    if (shows_jobs && mkdirat(parents.to, RECENT_FOLDER, FOLDER_MODE) < 0 && errno != EEXIST)
        return errno;
    if ((folders.to = openat(parents.to, RECENT_FOLDER, FOLDER_FLAGS | O_NOFOLLOW)) < 0)
        return errno == ENOENT && !shows_jobs ? 0 : errno;
    folders.from = openat(parents.from, RECENT_FOLDER, FOLDER_FLAGS);

    int error = folders.from < 0 && shows_jobs ? errno : update_logs(folders);
    if (!error && !shows_jobs && unlinkat(parents.to, RECENT_FOLDER, AT_REMOVEDIR) < 0)
        error = errno;
    if (folders.from >= 0)
        close(folders.from);
    close(folders.to);
    return error;
}

/* The jobs come first: rules without them would say that they are private. */
static int update(struct folders folders)
{
    const int jobs_error = update_recent_jobs(folders);
    const int error = copy_as(folders, SOURCES_FILE, PUBLISHED_RULES);

    if (!error)
        futimens(folders.to, NULL);
    return error ? error : jobs_error;
}

int publish_copy_run(const struct publish_copy *copy)
{
    struct folders folders = {open(copy->staging, FOLDER_FLAGS), -1, copy};

    if (folders.from < 0)
        return errno;

    /* Not the folders above it: where those are missing, the filesystem is not mounted. */
    int error = mkdir(copy->publish_dir, FOLDER_MODE) < 0 ? errno : ENOENT;
    if ((folders.to = open(copy->publish_dir, FOLDER_FLAGS)) >= 0) {
        error = update(folders);
        close(folders.to);
    } else if (errno != ENOENT) {
        error = errno;
    }
    close(folders.from);
    return error;
}

/* It must hold none of the controller's sockets, nor wake up to publish for one that has gone. */
static int run_child(void *copy)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    file_close_from(0);
    umask(0);
    _exit(publish_copy_run(copy));
}

/*
 * As posix_spawn() does it: no memory is copied, and the wait for the child can be killed. Its end
 * sends no SIGCHLD, so no wait of slurmctld's takes it.
 */
int publish_copy_run_apart(const struct publish_copy *copy, struct problem *problem)
{
    alignas(16) char stack[CHILD_STACK_BYTES];
    const pid_t child =
        clone(run_child, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, (void *)copy);
    int status;

    if (child > 0 && waitpid(child, &status, __WALL) == child) {
        errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
        if (errno == 0)
            return 0;
    }
    return problem_set_errno(problem, "cannot publish in %s", copy->publish_dir);
}
