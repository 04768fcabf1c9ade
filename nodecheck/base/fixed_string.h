/*
 * Strings without allocation. fixed_*() write into arrays, so that records can be copied and shared
 * between processes, and never overrun them. string_*() only read.
 */
#ifndef NODECHECK_BASE_FIXED_STRING_H
#define NODECHECK_BASE_FIXED_STRING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "common/problem.h"

/* What does not fit is cut off. */
#define FIXED_PRINTF(array, ...) fixed_printf(array, sizeof(array), __VA_ARGS__)
void fixed_printf(char *field, size_t size, const char *format, ...) PRINTF_LIKE(3);

/* Adds `item` whole or not at all, after `separator` unless the field is empty. */
bool fixed_append(char *field, size_t size, const char *separator, const char *item);

/* Makes the field one line that no terminal acts on. */
void fixed_make_printable(char *field, size_t size);

/* Moves `*cursor` past `prefix`, if that comes next. */
bool string_skip(const char **cursor, const char *prefix);

/* Moves `*cursor` past a number of at most 18 digits, if that comes next. `value` may be NULL. */
bool string_number(const char **cursor, int64_t *value);

/* How many numbers a list of the kernel's such as "0-3,8" has, as far as it makes sense. */
int64_t string_count_ranges(const char *list);

/* Where the last `part` starts, or NULL. */
const char *string_find_last(const char *string, const char *part);

/* What follows the first `key` and the blanks after it, or "" if there is no such key. */
const char *string_after(const char *string, const char *key);

/* The lists end with NULL. */
bool string_is_any(const char *string, const char *const *list);
bool string_starts_with_any(const char *string, const char *const *prefixes);

static inline bool string_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* The same in every run, and never negative. */
int64_t string_hash(const char *bytes, size_t length);

#endif
