/* Reads files, or the targets of symbolic links, and sets their keys to hashes of what was read. */
#ifndef DATA_SCAN_HASHING_H
#define DATA_SCAN_HASHING_H

#include "data/scan/hash_cache.h"

/* Whether a sample of the file costs enough less than the whole of it. */
bool hashing_is_worth_sampling(const struct node *file);

/* A file that cannot be read, or is not as it was listed, gets a fault. Gives the bytes read. */
int64_t hashing_run(struct node_list files, enum hash_extent extent, struct hash_cache *cache,
                    size_t threads);

#endif
