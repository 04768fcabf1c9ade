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
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "job_submit/engine/rulebook_sources.h"
#include "job_submit/publish/publish_layout.h"
#include "joblog/log_line.h"

#define UNFINISHED ".unfinished"
#define CHILD_STACK_BYTES (128 * 1024)
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* A staged folder and its published copy, both open. */
struct folders {
    int from, to;
    time_t since;
};

static int write_copy(int from, int to, const struct stat *status)
{
    const struct timespec times[] = {status->st_mtim, status->st_mtim};
    char block[16384];
    ssize_t count;

    while ((count = read(from, block, sizeof(block))) > 0)
        if (file_write(to, block, (size_t)count) < (size_t)count)
            return errno;
    return count < 0 || fchmod(to, 0644) < 0 || fsync(to) < 0 || futimens(to, times) < 0 ? errno
                                                                                         : 0;
}

/* Some shared filesystems keep only whole seconds. */
static int copy_as(struct folders folders, const char *name, const char *new_name)
{
    const int from = openat(folders.from, name, O_RDONLY | O_CLOEXEC);
    struct stat staged, published;
    int error = from < 0 || fstat(from, &staged) < 0 ? errno : 0;

    if (from >= 0 && !error &&
        (staged.st_ctime >= folders.since ||
         fstatat(folders.to, new_name, &published, AT_SYMLINK_NOFOLLOW) < 0 ||
         published.st_size != staged.st_size || published.st_mtime != staged.st_mtime)) {
        unlinkat(folders.to, UNFINISHED, 0);
        const int to =
            openat(folders.to, UNFINISHED, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

        error = to < 0 ? errno : write_copy(from, to, &staged);
        if (to >= 0 && close(to) < 0 && !error)
            error = errno;
        if (!error && renameat(folders.to, UNFINISHED, folders.to, new_name) < 0)
            error = errno;
    }
    if (from >= 0)
        close(from);
    return error;
}

static int copy_log(struct folders folders, const char *name)
{
    return copy_as(folders, name, name);
}

static int remove_unless_staged(struct folders folders, const char *name)
{
    if (faccessat(folders.from, name, F_OK, 0) == 0 || errno != ENOENT)
        return 0;
    return unlinkat(folders.to, name, 0) < 0 && errno != ENOENT ? errno : 0;
}

/* opendir() would allocate. */
static int each_log(int folder, int (*act)(struct folders folders, const char *name),
                    struct folders folders)
{
    alignas(struct dirent64) char entries[8192];
    ssize_t length;
    int error = 0;

    while (!error && (length = getdents64(folder, entries, sizeof(entries))) != 0) {
        error = length < 0 ? errno : 0;
        for (ssize_t at = 0; at < length && !error;) {
            const struct dirent64 *entry = (const void *)(entries + at);

            if (strncmp(entry->d_name, LOG_NAME, strlen(LOG_NAME)) == 0)
                error = act(folders, entry->d_name);
            at += entry->d_reclen;
        }
    }
    return error;
}

static int copy_recent_jobs(struct folders parents, bool shows_jobs)
{
    struct folders folders = {openat(parents.from, RECENT_FOLDER, FOLDER_FLAGS), -1, parents.since};

    if (folders.from < 0)
        return errno;
    if (mkdirat(parents.to, RECENT_FOLDER, 0700) == 0 || errno == EEXIST)
        folders.to = openat(parents.to, RECENT_FOLDER, FOLDER_FLAGS | O_NOFOLLOW);

    int error = folders.to < 0 || fchmod(folders.to, shows_jobs ? 0755 : 0700) < 0 ? errno : 0;
    if (!error)
        error = each_log(folders.to, remove_unless_staged, folders);
    if (!error)
        error = each_log(folders.from, copy_log, folders);
    if (folders.to >= 0)
        close(folders.to);
    close(folders.from);
    return error;
}

int publish_copy_run(const struct publish_copy *copy)
{
    struct folders folders = {open(copy->staging, FOLDER_FLAGS), -1, copy->since};

    if (folders.from < 0)
        return errno;
    /* Not the folders above it: where those are missing, the filesystem is not mounted. */
    if (mkdir(copy->publish_dir, 0755) == 0)
        chmod(copy->publish_dir, 0755);
    const int reason = errno;
    folders.to = open(copy->publish_dir, FOLDER_FLAGS);

    int error = folders.to >= 0   ? copy_as(folders, SOURCES_FILE, PUBLISHED_RULES)
                : errno == ENOENT ? reason
                                  : errno;
    if (folders.to >= 0) {
        const int jobs_error = copy_recent_jobs(folders, copy->shows_jobs);

        error = error ? error : jobs_error;
        close(folders.to);
    }
    close(folders.from);
    return error;
}

/* It must hold none of the controller's sockets, nor wake up to publish for one that has gone. */
static int run_child(void *copy)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    closefrom(0);
    _exit(publish_copy_run(copy));
}

/* As posix_spawn() does it: no memory is copied, and the wait for the child can be killed. */
int publish_copy_run_apart(const struct publish_copy *copy, struct problem *problem)
{
    alignas(16) char stack[CHILD_STACK_BYTES];
    const pid_t child =
        clone(run_child, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, (void *)copy);
    int status;

    if (child > 0 && waitpid(child, &status, 0) == child) {
        errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
        if (errno == 0)
            return 0;
    }
    return problem_set_errno(problem, "cannot publish in %s", copy->publish_dir);
}
