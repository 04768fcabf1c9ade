#include "data/scan/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "data/base/allocate.h"
#include "data/scan/parallel.h"
#include "data/scan/progress.h"

struct listing {
    uid_t user;
    void *folders; /* a tsearch() tree of those entered */
    size_t names;  /* in the levels that are done */
};

int listing_by_name(const void *first, const void *second)
{
    return strcmp(((const struct node *)first)->name, ((const struct node *)second)->name);
}

/* `names` holds `count` strings, one after another. */
static void set_children(struct node *folder, const struct text *names, size_t count)
{
    struct node *children = allocate(count * sizeof(struct node) + names->length, 1);
    char *name =
        memcpy(children + count, allocated(names->failed ? NULL : names->data), names->length);

    for (size_t i = 0; i < count; i++, name += strlen(name) + 1) {
        children[i].name = name;
        children[i].parent = folder;
    }
    qsort(children, count, sizeof(struct node), listing_by_name);
    folder->children = children;
    folder->child_count = (uint32_t)count;
}

static void read_names(int parent, struct node *folder, void *context)
{
    const int fd = node_open(parent, folder);
    struct text names = {0};
    size_t count = 0;

    (void)context;
    if (fd < 0)
        return;

    DIR *stream = allocated(fdopendir(fd));
    if (node_verify(fd, folder)) {
        for (const struct dirent *entry; errno = 0, (entry = readdir(stream));) {
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
                text_add_bytes(&names, entry->d_name, strlen(entry->d_name) + 1);
                count++;
            }
        }
        if (errno != 0)
            node_set_error(folder, errno);
    }
    if (count > 0)
        set_children(folder, &names, count);
    text_free(&names);
    closedir(stream);
}

/* Most files are never opened, so permission is checked here: by the kernel, if it is in doubt. */
static void read_status(int parent, struct node *node, void *context)
{
    const struct listing *listing = context;
    struct stat status;

    if (fstatat(parent, node->name, &status, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) < 0) {
        node_set_error(node, errno);
        return;
    }
    node_set_status(node, &status);
    if (S_ISREG(node->mode) && !(node->mode & (node->owner == listing->user ? S_IRUSR : S_IROTH)) &&
        faccessat(parent, node->name, R_OK, 0) < 0)
        node_set_error(node, errno);
}

static void show_progress(size_t taken, void *context)
{
    const struct listing *listing = context;

    progress_show("Listing: %zu names", listing->names + taken);
}

static int by_inode(const void *first, const void *second)
{
    const struct node *a = first;
    const struct node *b = second;

    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    return (a->inode > b->inode) - (a->inode < b->inode);
}

/* A bind mount can show one folder in two places, and it must not pass for a copy of itself. */
static bool may_enter(struct listing *listing, struct node *folder)
{
    if (folder->parent && folder->device != folder->parent->device)
        return false;
    return *(struct node **)allocated(tsearch(folder, &listing->folders, by_inode)) == folder;
}

static void keep_node(void *node)
{
    (void)node;
}

void listing_fill(struct node *roots, size_t count, size_t threads)
{
    struct listing listing = {.user = geteuid()};
    struct node_list level = {0};

    for (size_t i = 0; i < count; i++)
        node_list_add(&level, &roots[i]);
    while (level.count > 0) {
        struct node_list folders = {0};

        parallel_run(&(struct parallel_task){read_status, show_progress, &listing}, level, threads);
        listing.names += level.count;
        for (size_t i = 0; i < level.count; i++) {
            struct node *node = level.items[i];

            if (S_ISDIR(node->mode) && may_enter(&listing, node))
                node_list_add(&folders, node);
            else if (S_ISDIR(node->mode))
                node->fault = NODE_MOUNT;
        }
        parallel_run(&(struct parallel_task){read_names, show_progress, &listing}, folders,
                     threads);
        level.count = 0;
        for (size_t i = 0; i < folders.count; i++)
            for (size_t j = 0; j < folders.items[i]->child_count; j++)
                node_list_add(&level, &folders.items[i]->children[j]);
        free(folders.items);
    }
    free(level.items);
    tdestroy(listing.folders, keep_node);
    progress_clear();
}
