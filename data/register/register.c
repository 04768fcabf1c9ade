#include "data/register/register.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/base/allocate.h"

#define ENTRY_MODE 0644

static int is_entry_name(const struct dirent *file)
{
    const char *dot = strrchr(file->d_name, '.');

    return file->d_name[0] != '.' && dot && strcmp(dot, ".json") == 0;
}

/* Anyone can put anything in the folder: a link to someone's private file, a FIFO, a huge file. */
static int read_entry(struct data_register *shared, const char *file_name, struct entry *entry,
                      struct problem *problem)
{
    const int fd =
        openat(shared->folder, file_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char stored[ENTRY_STORED_MOST];
    struct stat status;

    if (fd < 0)
        return problem_set_errno(problem, "it cannot be opened");

    const bool is_small_file =
        fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < ENTRY_STORED_MOST;
    const ssize_t length = is_small_file ? read(fd, stored, sizeof(stored) - 1) : -1;
    close(fd);
    if (length < 0)
        return problem_set(problem, "it is no readable file of under %d bytes", ENTRY_STORED_MOST);
    stored[length] = '\0';
    entry->owner = status.st_uid;
    if (entry_parse(stored, entry, &shared->arena, problem) < 0)
        return -1;

    const struct entry_file_name proper = entry_file_name(entry);
    if (strcmp(file_name, proper.text) != 0)
        return problem_set(problem, "its entry belongs in %s", text_excerpt(proper.text).text);
    return 0;
}

struct data_register *register_open(const char *path, struct problem *problem)
{
    struct data_register *shared = allocate(1, sizeof(*shared));
    struct dirent **files = NULL;

    shared->path = allocated(arena_string(&shared->arena, path));
    shared->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    const int count =
        shared->folder < 0 ? -1 : scandirat(shared->folder, ".", &files, is_entry_name, alphasort);
    if (count < 0) {
        if (errno == ENOENT)
            problem_set(problem,
                        "the register %s does not exist. Is its filesystem mounted? An admin "
                        "creates it with `install -d -m 1777 %s`",
                        path, path);
        else
            problem_set_errno(problem, "cannot read the register %s", path);
        register_close(shared);
        return NULL;
    }
    shared->entries = allocate((size_t)count, sizeof(struct entry));
    shared->skipped_names = allocate((size_t)count + 1, sizeof(char *));
    for (int i = 0, skipped = 0; i < count; i++) {
        const char *name = files[i]->d_name;
        struct problem why;

        if (read_entry(shared, name, &shared->entries[shared->count], &why) == 0) {
            shared->count++;
        } else if (faccessat(shared->folder, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0) { /* is there */
            problem_list_add(&shared->skipped, "skipping %s/%s: %s", path, text_excerpt(name).text,
                             why.text);
            shared->skipped_names[skipped++] =
                allocated(arena_slice(&shared->arena, (struct slice){name, strcspn(name, "@.")}));
        }
        free(files[i]);
    }
    free(files);
    return shared;
}

void register_close(struct data_register *shared)
{
    if (!shared)
        return;
    if (shared->folder >= 0)
        close(shared->folder);
    problem_list_clear(&shared->skipped);
    arena_free(&shared->arena);
    free(shared->entries);
    free(shared->skipped_names);
    free(shared);
}

static int refuse_taken(const struct entry *entry, struct problem *problem)
{
    return problem_set(problem,
                       "the name %s is taken. Choose another, give it another --version, or change "
                       "that entry with `conduct data update`",
                       text_excerpt(entry->name).text);
}

int register_check_add(const struct data_register *shared, const struct entry *entry,
                       struct problem *problem)
{
    const struct entry_file_name file = entry_file_name(entry);
    struct stat status;

    if (fstatat(shared->folder, file.text, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return refuse_taken(entry, problem);
    if (faccessat(shared->folder, ".", W_OK, 0) < 0)
        return problem_set_errno(problem, "cannot write in the register %s", shared->path);
    return 0;
}

int register_check_change(const struct data_register *shared, const struct entry *entry,
                          struct problem *problem)
{
    const uid_t user = geteuid();
    struct stat file;
    struct stat folder;

    if (fstatat(shared->folder, entry_file_name(entry).text, &file, AT_SYMLINK_NOFOLLOW) < 0 ||
        fstat(shared->folder, &folder) < 0)
        return problem_set_errno(problem, "cannot find that entry in %s", shared->path);
    if (user != 0 && user != file.st_uid && user != folder.st_uid)
        return problem_set(problem, "that entry is another user's; only its owner or an admin can "
                                    "change it");
    return 0;
}

bool register_lacks_sticky_bit(const struct data_register *shared)
{
    struct stat folder;

    return fstat(shared->folder, &folder) == 0 && (folder.st_mode & (S_IWGRP | S_IWOTH)) &&
           !(folder.st_mode & S_ISVTX);
}

/* `draft` is a template for mkostemp(). On failure there is no such file. */
static int write_draft(char *draft, const struct entry *entry, uid_t owner, struct problem *problem)
{
    const int fd = mkostemp(draft, O_CLOEXEC);

    if (fd < 0)
        return problem_set_errno(problem, "cannot write %s", draft);

    char *stored = entry_format(entry);
    int result = 0;
    if (dprintf(fd, "%s", stored) < 0 || fchmod(fd, ENTRY_MODE) < 0 || fsync(fd) < 0)
        result = problem_set_errno(problem, "cannot write %s", draft);
    else if (owner != geteuid() && fchown(fd, owner, (gid_t)-1) < 0)
        result = problem_set_errno(problem, "only root can rewrite another user's entry, but you "
                                            "can remove it. Keeping its owner failed");
    close(fd);
    free(stored);
    if (result < 0)
        unlink(draft);
    return result;
}

static int link_if_free(int folder, const char *draft, const char *file_name)
{
    struct stat status;

    if (linkat(AT_FDCWD, draft, folder, file_name, 0) == 0)
        return 0;

    /* If NFS loses the reply, it asks again and is told that the link exists. */
    const int error = errno;
    if (stat(draft, &status) == 0 && status.st_nlink == 2)
        return 0;
    errno = error;
    return -1;
}

int register_store(const struct data_register *shared, const struct entry *entry,
                   const struct entry *old, struct problem *problem)
{
    const struct entry_file_name file = entry_file_name(entry);
    const bool replaces = old && strcmp(file.text, entry_file_name(old).text) == 0;
    char draft[PATH_MAX];

    snprintf(draft, sizeof(draft), "%s/.draft.XXXXXX", shared->path);
    if ((old && register_check_change(shared, old, problem) < 0) ||
        write_draft(draft, entry, old ? old->owner : geteuid(), problem) < 0)
        return -1;

    const int result = replaces ? renameat(AT_FDCWD, draft, shared->folder, file.text)
                                : link_if_free(shared->folder, draft, file.text);
    if (result < 0 && errno == EEXIST)
        refuse_taken(entry, problem);
    else if (result < 0)
        problem_set_errno(problem, "cannot write in the register %s", shared->path);
    unlink(draft);
    fsync(shared->folder);
    return result == 0 && old && !replaces ? register_remove(shared, old, problem) : result;
}

int register_remove(const struct data_register *shared, const struct entry *entry,
                    struct problem *problem)
{
    if (register_check_change(shared, entry, problem) < 0)
        return -1;
    if (unlinkat(shared->folder, entry_file_name(entry).text, 0) < 0)
        return problem_set_errno(problem, "cannot remove that entry from %s", shared->path);
    return 0;
}
