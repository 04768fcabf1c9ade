#include "conduct/grant/config_draft.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"

#define ACL "system.posix_acl_access"
#define LOCK_SECONDS 10

/* Anyone who can read the file can lock it, so the wait has an end. */
static int wait_for_lock(int fd)
{
    for (int tries = 0; flock(fd, LOCK_EX | LOCK_NB) < 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_SECONDS * 100)
            return -1;
        usleep(10 * 1000);
    }
    return 0;
}

/* Whoever had the lock may have replaced the file, and then it is the new one that counts. */
static int lock(struct config_draft *draft)
{
    struct stat locked, named;

    while ((draft->lock = open(draft->target, O_RDWR | O_CLOEXEC)) >= 0) {
        if (wait_for_lock(draft->lock) < 0 || fstat(draft->lock, &locked) < 0 ||
            stat(draft->target, &named) < 0)
            return -1;
        if (locked.st_ino == named.st_ino)
            return 0;
        close(draft->lock);
    }
    return -1;
}

/* A site that keeps every default may have no file. Users must be able to read the new one. */
static int create_if_missing(struct config_draft *draft, const char *path)
{
    const mode_t mask = umask(0);
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

    umask(mask);
    draft->is_new = fd >= 0;
    return fd >= 0 ? close(fd) : errno == EEXIST ? 0 : -1;
}

int config_draft_begin(struct config_draft *draft, const char *config_path, struct problem *problem)
{
    *draft = (struct config_draft){.lock = -1};
    if (create_if_missing(draft, config_path) < 0 || !realpath(config_path, draft->target) ||
        lock(draft) < 0)
        return errno == EWOULDBLOCK
                   ? problem_set(problem, "%s is locked; `lslocks` shows by whom", config_path)
                   : problem_set_errno(problem, "cannot change %s", config_path);
    if (file_read(draft->target, MIB, &draft->content, problem) < 0)
        return -1;
    draft->old = settings_read(draft->target, NULL);
    return draft->old ? 0 : problem_set(problem, "out of memory");
}

static int copy_permissions(int from, int to)
{
    static char acl[XATTR_SIZE_MAX];
    const ssize_t length = fgetxattr(from, ACL, acl, sizeof(acl));
    struct stat status;

    if (fstat(from, &status) < 0 || fchown(to, status.st_uid, status.st_gid) < 0)
        return -1;
    if (length <= 0)
        fremovexattr(to, ACL); /* which the folder may have handed down */
    else if (fsetxattr(to, ACL, acl, (size_t)length, 0) < 0)
        return -1;
    return fchmod(to, status.st_mode & ALLPERMS);
}

struct settings_file *config_draft_write(struct config_draft *draft, const struct text *edited,
                                         struct problem *problem)
{
    snprintf(draft->path, sizeof(draft->path), "%s.XXXXXX", draft->target);
    errno = ENOMEM;
    const int fd = edited->failed ? -1 : mkostemp(draft->path, O_CLOEXEC);
    const bool is_written = fd >= 0 &&
                            file_write(fd, edited->data, edited->length) == edited->length &&
                            copy_permissions(draft->lock, fd) == 0 && fsync(fd) == 0;
    struct settings_file *file = is_written ? settings_read(draft->path, NULL) : NULL;

    if (!file)
        problem_set_errno(problem, "cannot write a new %s with the same owner", draft->target);
    if (fd >= 0)
        close(fd);
    else
        *draft->path = '\0';
    return file;
}

int config_draft_commit(struct config_draft *draft, struct problem *problem)
{
    if (rename(draft->path, draft->target) < 0)
        return problem_set_errno(problem, "cannot replace %s", draft->target);
    *draft->path = '\0';
    draft->is_new = false;
    return 0;
}

void config_draft_end(struct config_draft *draft)
{
    if (*draft->path)
        unlink(draft->path);
    if (draft->is_new && draft->old && draft->content.length == 0)
        unlink(draft->target);
    if (draft->lock >= 0)
        close(draft->lock);
    settings_destroy(draft->old);
    text_free(&draft->content);
}
