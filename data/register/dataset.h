/* A dataset on disk: what to register of it, and whether it is still as it was registered. */
#ifndef DATA_REGISTER_DATASET_H
#define DATA_REGISTER_DATASET_H

#include "data/register/dataset_entry.h"
#include "data/scan/hash_cache.h"
#include "data/scan/tree.h"

/* Lists a folder or a file. NULL if any part of it cannot be read. */
struct tree *dataset_list(const char *path, struct problem *problem);

/* Reads all of it, and sets the entry's path, host, size, fingerprint and listing. */
int dataset_measure(struct tree *tree, struct hash_cache *cache, struct entry *entry,
                    struct arena *arena, struct problem *problem);

/* From best to worst. */
enum dataset_state {
    DATASET_UNCHECKED,
    DATASET_OK,
    DATASET_UNREADABLE, /* for this user, wholly or in part */
    DATASET_CHANGED,    /* in a file's name, size or modification time */
    DATASET_SHRUNK,     /* by more than a tenth, as after a purge */
    DATASET_MISSING,    /* moved, deleted, or on another machine's own disk */
};

/* {0} if the data was not looked at. */
struct dataset_check {
    enum dataset_state state;
    int64_t bytes, files; /* now */
};

/* Lists the dataset, and opens no file. */
struct dataset_check dataset_check(const struct entry *entry);

#endif
