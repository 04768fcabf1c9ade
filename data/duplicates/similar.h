/*
 * Folders that are mostly the same: three quarters or more of the larger one's bytes are in both.
 * Such a pair sums up many groups, and adds nothing to what they would free.
 */
#ifndef DATA_DUPLICATES_SIMILAR_H
#define DATA_DUPLICATES_SIMILAR_H

#include "data/duplicates/groups.h"

struct similar_pair {
    const struct node *kept;
    const struct node *other;
    int64_t shared;      /* bytes of the files that both have */
    int64_t reclaimable; /* by deleting the spare copies inside `other` */
};

struct similar_list {
    struct similar_pair *items; /* the topmost pairs, with the largest saving first */
    size_t count;
    bool *sums_up; /* for each group: whether its spare copies are only small parts of the pairs */
};

struct similar_list similar_find(const struct tree *tree, const struct group_list *groups);
void similar_free(struct similar_list *similar);

/* Rounded down, and never 100, since something differs. */
int similar_percent(const struct similar_pair *pair);

#endif
