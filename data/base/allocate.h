/*
 * Memory for a short-lived command: running out ends it, with status 2. Nothing that it stores can
 * be left half done by that.
 */
#ifndef DATA_BASE_ALLOCATE_H
#define DATA_BASE_ALLOCATE_H

#include <stddef.h>

/* Gives back the result of an allocation, unless that is NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));

/* Zeroed. `count` may be 0. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for one more item in an array that has only ever been grown by this. */
void *allocate_one_more(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
