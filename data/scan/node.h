/* One name in a scanned tree: a folder, a regular file, a symbolic link or a special file. */
#ifndef DATA_SCAN_NODE_H
#define DATA_SCAN_NODE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "data/scan/digest.h"

#define NANOSECONDS INT64_C(1000000000)

/* Why a node's content is unknown. Such a node equals no other, nor does any folder above it. */
enum node_fault {
    NODE_SOUND,
    NODE_UNREADABLE,
    NODE_VANISHED,
    NODE_CHANGED,
    NODE_MOUNT, /* another filesystem, or a second view of a folder that is already scanned */
    NODE_FAULT_COUNT,
};

struct node {
    char *name; /* a root's is its absolute path */
    struct node *parent;
    struct node *children; /* sorted by name */
    uint32_t child_count;
    uint32_t index, end; /* it and all beneath it are tree->nodes.items[index] to [end - 1] */
    uint32_t first_link; /* the index of this inode's first name */

    uint32_t links;
    uid_t owner;
    mode_t mode;
    dev_t device;
    ino_t inode;
    int64_t size;
    uint64_t mtime, ctime; /* in nanoseconds */
    uint64_t path_hash;

    /* A folder has the sum of each of these over all that is beneath it. */
    uint32_t files;    /* everything but folders */
    uint32_t faults;   /* nodes that are not sound */
    int64_t bytes;     /* of regular files */
    int64_t freeable;  /* without holes and shared extents; a folder omits hard-linked files */
    XXH128_hash_t key; /* see content.h */

    uint8_t fault; /* an enum node_fault */
    uint8_t error; /* the errno behind it, or 0 */
    bool atime_touched;
};

/* Starts as {0}. The caller frees `items`. */
struct node_list {
    struct node **items;
    size_t count;
};

void node_list_add(struct node_list *list, struct node *node);

/* Whether `inner` is `outer` or lies beneath it. */
bool node_contains(const struct node *outer, const struct node *inner);

/* The caller frees it. */
char *node_path(const struct node *node);

void node_set_status(struct node *node, const struct stat *status);

/* Notes the fault that an errno stands for. ESTALE means that the node has changed. */
void node_set_error(struct node *node, int error);

/* "Permission denied", "changed during the scan" and so on. */
const char *node_fault_words(const struct node *node);

/*
 * Opens the node in its open parent folder, to read it. Follows no symbolic link, never blocks, and
 * keeps the access time if the kernel allows. A failure is noted in the node, and gives -1.
 */
int node_open(int parent, struct node *node);

/* Whether `fd` is still the node that was listed, and a file unchanged. If not, notes that. */
bool node_verify(int fd, struct node *node);

/* Opens a folder by its path, of any length, as a parent for node_open(). Sets errno. */
int node_open_as_parent(const struct node *folder);

#endif
