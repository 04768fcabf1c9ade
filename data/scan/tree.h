/*
 * The names and sizes beneath some paths. Listing opens no file, follows no symbolic link beneath a
 * root, and stays on each root's filesystem. What it cannot see is noted in the nodes.
 */
#ifndef DATA_SCAN_TREE_H
#define DATA_SCAN_TREE_H

#include "common/problem.h"
#include "data/scan/node.h"

struct tree {
    struct node *roots; /* sorted by name; none lies within another */
    size_t root_count;
    struct node_list nodes; /* all, each folder just before its contents */
    size_t threads;
};

struct path_label {
    char text[400];
};

/* Printable, and cut if need be: for quoting in a problem. */
struct path_label tree_path_label(const char *path);

/* NULL, with errno set, if one of the paths cannot be reached. */
struct tree *tree_create(const char *const *paths, size_t count, size_t threads,
                         struct problem *problem);
void tree_destroy(struct tree *tree);

/* Works out the folders' sums again, after files have changed. */
void tree_add_up(struct tree *tree);

/* The first node with a fault, or NULL. */
const struct node *tree_first_fault(const struct tree *tree);

/* A digest of each file's path from `top`, together with what `describe` says of the file. */
XXH128_hash_t tree_digest_names(const struct tree *tree, const struct node *top,
                                XXH128_hash_t (*describe)(const struct node *file));

/* Whether the absolute `path` is `folder` or lies beneath it. */
bool tree_path_is_within(const char *path, const char *folder);

/* The node with this absolute path, or NULL. */
struct node *tree_find(const struct tree *tree, const char *path);

#endif
