/* The mount table, which tells what a path is on without touching it. */
#ifndef NODECHECK_KERNEL_MOUNTS_H
#define NODECHECK_KERNEL_MOUNTS_H

#include <stdbool.h>
#include <stddef.h>

enum mount_kind {
    MOUNT_OTHER, /* memory, images, removable media, the kernel's own */
    MOUNT_LOCAL,
    MOUNT_SHARED,
    MOUNT_USERS,     /* FUSE, mounted by a user */
    MOUNT_ON_DEMAND, /* autofs */
};

struct mount {
    const char *device; /* "8:1": the same for every mount of one filesystem */
    const char *point;
    const char *type;
    enum mount_kind kind;
    bool read_only;        /* mounted so */
    bool forced_read_only; /* mounted for writing, but the kernel stopped that after an error */
};

struct mounts {
    char *content;
    struct mount *items;
    size_t count;
};

/* NULL if the table cannot be read. */
struct mounts *mounts_read(const char *proc_root);

/* Skips lines that make no sense. NULL only when memory ran out. */
struct mounts *mounts_parse(const char *mountinfo);

void mounts_destroy(struct mounts *mounts);

/* By the letters of an absolute path alone. Never NULL: a chroot may have no entry for "/". */
const struct mount *mounts_holding(const struct mounts *mounts, const char *path);

/* "nfs" is "nfs4" too, as in fstab. */
bool mount_has_type(const struct mount *mount, const char *type);

/* Whether no use of the path can block: it is on a tmpfs, and no link leads elsewhere. */
bool mounts_in_memory(const struct mounts *mounts, const char *path);

#endif
