/*
 * The hashes that one user's scans have worked out. A hash holds while the file's path, inode,
 * size, mtime and ctime stay the same. Records are only appended, and each has a checksum, so scans
 * may run at once or be killed, and a damaged record is merely a miss.
 *
 * There is a file for each period of 90 days, named "data-hashes-1.PERIOD" for the format's
 * version. What a scan uses from the last period's is carried over, and older files are removed.
 */
#ifndef DATA_SCAN_HASH_CACHE_H
#define DATA_SCAN_HASH_CACHE_H

#include <time.h>

#include "common/problem.h"
#include "data/scan/node.h"

enum hash_extent {
    HASH_SAMPLE,
    HASH_WHOLE,
};

/* Where one is taken, NULL is a cache that holds nothing. */
struct hash_cache;

/* Makes the folder if need be. NULL if the cache cannot be written, or is someone else's. */
struct hash_cache *hash_cache_open(const char *path, time_t now, struct problem *problem);
void hash_cache_close(struct hash_cache *cache);

/* Sets the key of each file that it knows, and gives the others. */
struct node_list hash_cache_recall(struct hash_cache *cache, struct node_list files,
                                   enum hash_extent extent);

/* Notes the key of a file whose reading began at `began`. Safe in any thread. */
void hash_cache_add(struct hash_cache *cache, const struct node *file, enum hash_extent extent,
                    struct timespec began);

void hash_cache_flush(struct hash_cache *cache);

#endif
