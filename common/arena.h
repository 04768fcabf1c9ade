/* Memory for many small things that are freed together. */
#ifndef COMMON_ARENA_H
#define COMMON_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#include "common/slice.h"
#include "common/text.h"

/* Starts as {0}. Every function gives NULL when memory runs out, and sets `failed` for good. */
struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
    size_t size; /* of all its blocks */
    bool failed;
};

/* Zeroed, and aligned for any of our types. */
void *arena_array(struct arena *arena, size_t count, size_t size);

/* NULL stays NULL. */
char *arena_string(struct arena *arena, const char *string);
char *arena_slice(struct arena *arena, struct slice slice);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* Moves the text into the arena, and frees it. */
char *arena_adopt(struct arena *arena, struct text *text);

/* Joins two comma-separated lists, either of which may be NULL or empty. */
const char *arena_join(struct arena *arena, const char *first, const char *second);

/* Frees everything. The arena can be used again. */
void arena_free(struct arena *arena);

#endif
