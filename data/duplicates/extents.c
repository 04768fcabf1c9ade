#include "data/duplicates/extents.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "data/base/allocate.h"
#include "data/scan/parallel.h"
#include "data/scan/progress.h"

#define EXTENTS_AT_ONCE 64

/* Asking costs an open() for each file, so the common filesystems that never say yes are spared. */
static bool may_share_extents(const struct node *root)
{
    static const long never[] = {EXT4_SUPER_MAGIC, TMPFS_MAGIC, NFS_SUPER_MAGIC,
                                 0x0bd00bd0 /* Lustre */, 0x47504653 /* GPFS */};
    struct statfs filesystem;

    if (statfs(root->name, &filesystem) < 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(never); i++)
        if (filesystem.f_type == never[i])
            return false;
    return true;
}

static int64_t count_shared_bytes(int fd, int64_t size)
{
    struct fiemap *map = allocate(1, sizeof(*map) + EXTENTS_AT_ONCE * sizeof(map->fm_extents[0]));
    int64_t shared = 0;

    for (int64_t at = 0; at < size;) {
        *map = (struct fiemap){
            .fm_start = at, .fm_length = size - at, .fm_extent_count = EXTENTS_AT_ONCE};
        if (ioctl(fd, FS_IOC_FIEMAP, map) < 0 || map->fm_mapped_extents == 0)
            break;
        for (size_t i = 0; i < map->fm_mapped_extents; i++) {
            const struct fiemap_extent *extent = &map->fm_extents[i];

            if (extent->fe_flags & FIEMAP_EXTENT_SHARED)
                shared += (int64_t)extent->fe_length;
            at = (int64_t)(extent->fe_logical + extent->fe_length);
        }
    }
    free(map);
    return shared;
}

static void discount(int parent, struct node *file, void *context)
{
    const int fd = node_open(parent, file);

    (void)context;
    if (fd < 0)
        return;
    if (node_verify(fd, file)) {
        const int64_t shared = count_shared_bytes(fd, file->size);

        file->freeable = shared < file->freeable ? file->freeable - shared : 0;
    }
    close(fd);
}

static void show_progress(size_t taken, void *context)
{
    const struct node_list *files = context;

    progress_show("Looking for shared blocks: %zu of %zu files", taken, files->count);
}

void extents_discount_shared(struct tree *tree)
{
    struct node_list files = {0};
    struct digest_table counts = {0};

    for (const struct node *root = tree->roots; root < tree->roots + tree->root_count; root++) {
        if (!may_share_extents(root))
            continue;
        if (!counts.slots) {
            counts = digest_table_create(tree->nodes.count);
            for (size_t i = 0; i < tree->nodes.count; i++)
                if (S_ISREG(tree->nodes.items[i]->mode))
                    ++*digest_table_put(&counts, tree->nodes.items[i]->key);
        }
        for (size_t i = root->index; i < root->end; i++) {
            struct node *node = tree->nodes.items[i];

            if (S_ISREG(node->mode) && !node->fault && node->freeable > 0 &&
                digest_table_get(&counts, node->key) > 1)
                node_list_add(&files, node);
        }
    }
    digest_table_destroy(&counts);
    parallel_run(&(struct parallel_task){discount, show_progress, &files}, files, tree->threads);
    progress_clear();
    if (files.count > 0)
        tree_add_up(tree);
    free(files.items);
}
