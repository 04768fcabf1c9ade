#include "data/scan/node.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "data/base/allocate.h"

#define STAT_BLOCK_BYTES 512

void node_list_add(struct node_list *list, struct node *node)
{
    list->items = allocate_one_more(list->items, list->count, sizeof(struct node *));
    list->items[list->count++] = node;
}

bool node_contains(const struct node *outer, const struct node *inner)
{
    return inner->index >= outer->index && inner->index < outer->end;
}

/* Whether a slash goes before the name. The root "/" brings its own. */
static bool needs_slash(const struct node *node)
{
    return node->parent && strcmp(node->parent->name, "/") != 0;
}

char *node_path(const struct node *node)
{
    size_t length = 0;

    for (const struct node *part = node; part; part = part->parent)
        length += needs_slash(part) + strlen(part->name);

    char *path = allocate(length + 1, 1);
    for (const struct node *part = node; part; part = part->parent) {
        const size_t name_length = strlen(part->name);

        length -= name_length;
        memcpy(path + length, part->name, name_length);
        if (needs_slash(part))
            path[--length] = '/';
    }
    return path;
}

static uint64_t nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}

void node_set_status(struct node *node, const struct stat *status)
{
    node->links = (uint32_t)status->st_nlink;
    node->owner = status->st_uid;
    node->mode = status->st_mode;
    node->device = status->st_dev;
    node->inode = status->st_ino;
    node->size = status->st_size;
    node->mtime = nanoseconds_of(status->st_mtim);
    node->ctime = nanoseconds_of(status->st_ctim);
    if (S_ISREG(node->mode)) {
        const int64_t on_disk = status->st_blocks * STAT_BLOCK_BYTES;

        node->bytes = node->size;
        node->freeable = on_disk < node->size ? on_disk : node->size;
    }
}

void node_set_error(struct node *node, int error)
{
    node->error = (uint8_t)error;
    if (error == ENOENT)
        node->fault = NODE_VANISHED;
    else if (error == ESTALE || error == ELOOP || error == ENOTDIR)
        node->fault = NODE_CHANGED;
    else
        node->fault = NODE_UNREADABLE;
}

const char *node_fault_words(const struct node *node)
{
    static const char *const words[NODE_FAULT_COUNT] = {
        [NODE_VANISHED] = "vanished during the scan",
        [NODE_CHANGED] = "changed during the scan",
        [NODE_MOUNT] = "another mount",
    };

    return words[node->fault] ? words[node->fault] : strerror(node->error);
}

int node_open(int parent, struct node *node)
{
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC |
                      (S_ISDIR(node->mode) ? O_DIRECTORY : 0);
    int fd = openat(parent, node->name, flags | O_NOATIME);

    if (fd < 0 && errno == EPERM) { /* only root and the owner may keep the access time */
        fd = openat(parent, node->name, flags);
        node->atime_touched = fd >= 0;
    }
    if (fd < 0)
        node_set_error(node, errno);
    return fd;
}

static bool is_as_listed(int fd, const struct node *node)
{
    struct stat now;

    if (fstat(fd, &now) < 0 || now.st_dev != node->device || now.st_ino != node->inode)
        return false;
    return S_ISDIR(node->mode) ||
           (now.st_size == node->size && nanoseconds_of(now.st_mtim) == node->mtime &&
            nanoseconds_of(now.st_ctim) == node->ctime);
}

bool node_verify(int fd, struct node *node)
{
    if (is_as_listed(fd, node))
        return true;
    node_set_error(node, ESTALE);
    return false;
}

int node_open_as_parent(const struct node *folder)
{
    char *path = node_path(folder);
    int fd = AT_FDCWD;

    for (char *rest = path; rest && fd != -1;) {
        char *cut = strlen(rest) < PATH_MAX ? NULL : memrchr(rest, '/', PATH_MAX);
        const int above = fd;

        if (cut)
            *cut++ = '\0';
        fd = openat(above, rest, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (above >= 0)
            close(above);
        rest = cut;
    }
    free(path);

    /* A folder on the way may have been replaced, perhaps by a symbolic link. */
    if (fd >= 0 && !is_as_listed(fd, folder)) {
        close(fd);
        errno = ESTALE;
        return -1;
    }
    return fd;
}
