#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PARENT_MODE 0755
#define CLOSED_FDS_MOST 131072 /* the limit on open files may be a billion */

static int fail_with(int error)
{
    errno = error;
    return -1;
}

static void close_keeping_errno(int fd)
{
    int error = errno;
    close(fd);
    errno = error;
}

static int refuse_irregular(const char *verb, const char *path, mode_t mode,
                            struct problem *problem)
{
    errno = S_ISDIR(mode) ? EISDIR : EINVAL;
    return problem_set(problem, "cannot %s %s: it is %s", verb, path,
                       S_ISDIR(mode) ? "a folder" : "not a regular file");
}

/* Reads to the end instead of trusting the size, which is 0 in /proc and may change meanwhile. */
static int read_open_file(int fd, const char *path, size_t most, struct text *content,
                          struct problem *problem)
{
    const size_t length_before = content->length;
    char block[8192];
    struct stat status;
    if (fstat(fd, &status) < 0)
        return problem_set_errno(problem, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return refuse_irregular("read", path, status.st_mode, problem);

    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) >= 0;) {
        const bool fits = content->length - length_before + (size_t)count <= most;
        if (fits)
            text_add_bytes(content, block, (size_t)count);
        if (!fits || content->failed) {
            errno = fits ? ENOMEM : EFBIG;
            break;
        }
        if (count == 0)
            return 0;
    }
    text_truncate(content, length_before);
    if (errno == EFBIG)
        return problem_set(problem, "cannot read %s: it is larger than %zu bytes", path, most);
    return problem_set_errno(problem, "cannot read %s", path);
}

int file_read(const char *path, size_t most, struct text *content, struct problem *problem)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return problem_set_errno(problem, "cannot read %s", path);
    int result = read_open_file(fd, path, most, content, problem);
    close_keeping_errno(fd);
    return result;
}

size_t file_write(int fd, const char *bytes, size_t length)
{
    size_t done = 0;
    for (ssize_t count; done < length; done += (size_t)count) {
        errno = ENOSPC;
        if ((count = TEMP_FAILURE_RETRY(write(fd, bytes + done, length - done))) <= 0)
            break;
    }
    return done;
}

int file_copy(int from, int to)
{
    char block[16384];
    ssize_t count;
    while ((count = TEMP_FAILURE_RETRY(read(from, block, sizeof block))) > 0)
        if (file_write(to, block, (size_t)count) < (size_t)count)
            return -1;
    return count < 0 ? -1 : 0;
}

/* closefrom() needs glibc 2.34, and close_range Linux 5.9. */
void file_close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    for (long fd = first, end = sysconf(_SC_OPEN_MAX); fd < end && fd < CLOSED_FDS_MOST; fd++)
        close((int)fd);
}

int file_replace(const char *path, const char *bytes, size_t length, mode_t mode,
                 struct problem *problem)
{
    /* Otherwise root, told to write to /dev/null, would replace it. */
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return refuse_irregular("write", path, status.st_mode, problem);

    /* A suffix, so that whoever collects *.prom never reads half a file. */
    char temporary[PATH_MAX];
    const bool fits =
        snprintf(temporary, sizeof temporary, "%s.XXXXXX", path) < (int)sizeof temporary;
    const int fd = fits ? mkostemp(temporary, O_CLOEXEC) : fail_with(ENAMETOOLONG);
    if (fd < 0)
        return problem_set_errno(problem, "cannot write %s", path);
    if (file_write(fd, bytes, length) < length || fchmod(fd, mode) < 0 || fsync(fd) < 0)
        close_keeping_errno(fd);
    else if (close(fd) == 0 && rename(temporary, path) == 0)
        return 0;
    const int error = errno;
    unlink(temporary);
    errno = error;
    return problem_set_errno(problem, "cannot write %s", path);
}

static int make_one_folder(const char *path, mode_t mode)
{
    if (mkdir(path, mode) == 0)
        return chmod(path, mode);
    int error = errno;
    struct stat status;
    if (stat(path, &status) < 0)
        return fail_with(error);
    return S_ISDIR(status.st_mode) ? 0 : fail_with(ENOTDIR);
}

static int make_folders(const char *path, mode_t mode)
{
    char parent[PATH_MAX];
    if (snprintf(parent, sizeof parent, "%s", path) >= (int)sizeof parent)
        return fail_with(ENAMETOOLONG);
    for (char *slash = strchr(parent, '/'); slash; slash = strchr(slash + 1, '/')) {
        if (slash == parent || slash[strspn(slash, "/")] == '\0')
            continue;
        *slash = '\0';
        if (make_one_folder(parent, PARENT_MODE) < 0)
            return -1;
        *slash = '/';
    }
    return make_one_folder(path, mode);
}

int file_make_folder(const char *path, mode_t mode, struct problem *problem)
{
    if (make_one_folder(path, mode) < 0 && (errno != ENOENT || make_folders(path, mode) < 0))
        return problem_set_errno(problem, "cannot create the folder %s", path);
    return 0;
}
