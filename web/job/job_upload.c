#include "web/job/job_upload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "web/base/typed_text.h"

struct job_upload {
    int folder;
    int file;
    int error; /* of the first write that failed */
    char name[NAME_MAX + 1];
    char partial[32];
};

static int open_for(const struct job_folder *folder, const char *name, struct problem *problem)
{
    if (typed_is_file_name(name))
        return job_folder_open(folder, problem);
    errno = EINVAL;
    return problem_set(problem, "\"%s\" cannot be a file's name", text_excerpt(name).text);
}

static int create_partial(struct job_upload *upload, mode_t mode)
{
    struct stat status;
    uint64_t random;

    if (fstatat(upload->folder, upload->name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        errno = EEXIST;
        return -1;
    }
    if (getrandom(&random, sizeof(random), 0) != sizeof(random))
        return -1;
    snprintf(upload->partial, sizeof(upload->partial), ".upload-%016" PRIx64, random);
    return openat(upload->folder, upload->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

struct job_upload *job_upload_begin(const struct job_folder *folder, const char *name,
                                    bool is_program, struct problem *problem)
{
    struct job_upload *upload = calloc(1, sizeof(*upload));

    if (!upload) {
        problem_set(problem, "out of memory");
        return NULL;
    }
    snprintf(upload->name, sizeof(upload->name), "%s", name);
    upload->folder = open_for(folder, name, problem);
    upload->file = upload->folder < 0 ? -1 : create_partial(upload, is_program ? 0777 : 0666);
    if (upload->file >= 0)
        return upload;
    if (upload->folder >= 0)
        problem_set_errno(problem, "cannot store %s", text_excerpt(name).text);
    job_upload_destroy(upload);
    return NULL;
}

void job_upload_add(struct job_upload *upload, const char *bytes, size_t length)
{
    while (length > 0 && upload->error == 0) {
        const ssize_t written = write(upload->file, bytes, length);

        if (written < 0) {
            upload->error = errno;
            return;
        }
        bytes += written;
        length -= (size_t)written;
    }
}

/* A link, unlike a rename, fails if the name has been taken meanwhile. NFS may fail only now. */
int job_upload_finish(struct job_upload *upload, struct problem *problem)
{
    errno = upload->error;
    if (upload->error != 0 || fsync(upload->file) != 0 ||
        linkat(upload->folder, upload->partial, upload->folder, upload->name, 0) != 0)
        return problem_set_errno(problem, "cannot store %s", text_excerpt(upload->name).text);
    return 0;
}

void job_upload_destroy(struct job_upload *upload)
{
    const int error = errno;

    if (upload && upload->file >= 0) {
        close(upload->file);
        unlinkat(upload->folder, upload->partial, 0);
    }
    if (upload && upload->folder >= 0)
        close(upload->folder);
    free(upload);
    errno = error;
}

static int copy_from(int source, const struct job_folder *to, const char *name,
                     struct problem *problem)
{
    char block[65536];
    struct stat status;
    ssize_t length;

    if (fstat(source, &status) != 0 || !S_ISREG(status.st_mode))
        return problem_set(problem, "%s is no longer a plain file", text_excerpt(name).text);

    struct job_upload *upload = job_upload_begin(to, name, status.st_mode & S_IXUSR, problem);
    if (!upload)
        return -1;
    while ((length = read(source, block, sizeof(block))) > 0)
        job_upload_add(upload, block, (size_t)length);
    if (length < 0)
        upload->error = errno;

    const int result = job_upload_finish(upload, problem);
    job_upload_destroy(upload);
    return result;
}

int job_upload_copy(const struct job_folder *from, const struct job_folder *to, const char *name,
                    struct problem *problem)
{
    const int folder = open_for(from, name, problem);

    if (folder < 0)
        return -1;

    const int source = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    const int result = source < 0
                           ? problem_set_errno(problem, "cannot read %s", text_excerpt(name).text)
                           : copy_from(source, to, name, problem);
    if (source >= 0)
        close(source);
    close(folder);
    return result;
}

int job_upload_remove(const struct job_folder *folder, const char *name, struct problem *problem)
{
    const int descriptor = open_for(folder, name, problem);
    int result = descriptor < 0 ? -1 : 0;

    if (result == 0 && unlinkat(descriptor, name, 0) != 0 && errno != ENOENT)
        result = problem_set_errno(problem, "cannot remove %s", text_excerpt(name).text);
    if (descriptor >= 0)
        close(descriptor);
    return result;
}
