/*
 * Named locks, all in one empty file. The kernel releases a lock when the last process that has
 * its descriptor is really gone, so locks need no space on disk and are never stale.
 */
#ifndef NODECHECK_BASE_NAMED_LOCK_H
#define NODECHECK_BASE_NAMED_LOCK_H

#include <stdint.h>

#define LOCK_UNAVAILABLE (-1) /* the file cannot be opened or locked */
#define LOCK_TAKEN (-2)

/* Returns the descriptor that holds the lock, or one of the above. Never creates the file. */
int named_lock_take(const char *path, const char *name, int64_t patience_ms);

#endif
