/*
 * Gives each node of a tree its key. Two sound files have the same key only if they are one inode,
 * or their whole contents have the same hash. A symbolic link's content is its target as written.
 * A folder's key is the sum of the keys of all its files, so names and layout do not count.
 *
 * Both functions give the number of bytes that they read.
 */
#ifndef DATA_SCAN_CONTENT_H
#define DATA_SCAN_CONTENT_H

#include "data/scan/hash_cache.h"
#include "data/scan/tree.h"

/*
 * Stops reading a file once its size or a sample shows that the tree holds no copy of it. The keys
 * mean nothing outside this tree.
 */
int64_t content_compare(struct tree *tree, struct hash_cache *cache);

/* Reads everything, so that the keys can be stored. A file's is what xxh128sum prints. */
int64_t content_fingerprint(struct tree *tree, struct hash_cache *cache);

#endif
