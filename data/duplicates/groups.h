/*
 * Folders or files with the same content, and which of each group to keep. The groups are one plan:
 * deleting every copy but the first of each loses no content, and frees the sum of their figures.
 * So nothing inside a spare copy is listed again, and a group that frees nothing is left out.
 */
#ifndef DATA_DUPLICATES_GROUPS_H
#define DATA_DUPLICATES_GROUPS_H

#include "data/scan/tree.h"

/* A dataset of the register, where it lies in the tree. */
struct registered {
    const struct node *node;
    const char *name;
    bool is_whole; /* false if the scan starts inside the dataset */
};

struct copy {
    const struct node *node;
    const struct registered *registered; /* one that it is, lies in, or holds; or NULL */
    int64_t reclaimable;
};

struct group {
    struct copy *copies; /* the one to keep, then the spare ones by path */
    size_t count;
    int64_t reclaimable;
    bool same_names; /* inside the folders */
};

/* Folders and then files, each with the largest saving first. */
struct group_list {
    struct group *items;
    size_t count;
};

/* The tree must have its keys. The result points into it, and into `registered`. */
struct group_list groups_find(const struct tree *tree, const struct registered *registered,
                              size_t registered_count);
void groups_free(struct group_list *groups);

bool group_is_of_folders(const struct group *group);

#endif
