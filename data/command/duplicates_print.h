/* The result of `conduct data duplicates`, for people and for programs. */
#ifndef DATA_COMMAND_DUPLICATES_PRINT_H
#define DATA_COMMAND_DUPLICATES_PRINT_H

#include "data/duplicates/similar.h"

struct duplicates {
    const struct tree *tree;
    int64_t bytes_read;
    struct group_list groups;
    struct similar_list similar;
};

/* Unless `all` is set, each section shows its largest items and sums up the rest. */
void duplicates_print(const struct duplicates *found, bool all);

void duplicates_print_json(const struct duplicates *found);

#endif
