/*
 * What a job's tags say. They come from its comment and, for each key that the comment does not
 * speak of, from those `kept` with it: CONDUCT_TAGS at first, and later its earlier comments too.
 * Either text may be NULL. A clear near miss counts, and the value "none" takes one of ours off.
 */
#ifndef JOB_SUBMIT_TAGS_TAGS_H
#define JOB_SUBMIT_TAGS_TAGS_H

#include <stdint.h>

#include "common/arena.h"

/*
 * The value of any key, as written. Its start is NULL if there is none. An exception's reason is
 * empty if it is only a placeholder.
 */
struct slice tags_value(const char *comment, const char *kept, const char *key);

/* "debug", "benchmark" or NULL. Debug wins. */
const char *tags_purpose(const char *comment, const char *kept);

/* In MiB: the largest that is asked, or 0 if any is unreadable. */
int64_t tags_gpu_memory(const char *comment, const char *kept);

/* The right spelling of a near miss that is not clear enough to count, or NULL. */
const char *tags_meant(const char *comment, const char *kept, struct arena *arena);

/* All that the two say, as one text to keep when the comment is replaced. NULL for nothing. */
const char *tags_keep(const char *comment, const char *kept, struct arena *arena);

#endif
