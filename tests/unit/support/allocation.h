/*
 * Fails one chosen call of malloc, calloc, realloc, strdup or strndup made by the project's own
 * code. The linker's --wrap routes the calls here, so libraries and sanitizers are unaffected.
 *
 *     for (size_t nth = 1;; nth++) {
 *         allocation_fail_at(nth);
 *         struct thing *thing = thing_create();
 *         bool failed = allocation_restore();
 *         ...
 *         if (!failed)
 *             break;
 *     }
 */
#ifndef TESTS_UNIT_SUPPORT_ALLOCATION_H
#define TESTS_UNIT_SUPPORT_ALLOCATION_H

#include <stdbool.h>
#include <stddef.h>

/* Counts from 1, over all threads. */
void allocation_fail_at(size_t nth);

/* Lets every allocation succeed again, and tells whether one was failed. */
bool allocation_restore(void);

#endif
