/* Slurm's lists of nodes, such as "gpu[01-04,07],rack[1-2]n[1-3]", read and written. */
#ifndef COMMON_SLURM_NODELIST_H
#define COMMON_SLURM_NODELIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/text.h"

/* More names than this make a list invalid, before any is expanded. */
#define NODELIST_MOST 65536

/*
 * Calls `visit` with each name, until it returns false. Returns -1, having visited nothing, if the
 * list is invalid. Allocates nothing. NULL is the empty list. A name has at most 255 bytes and 16
 * pairs of brackets, and a number in brackets at most 19 digits.
 */
int nodelist_each(const char *list, bool (*visit)(const char *name, void *data), void *data);

/*
 * How many names, with repeats: more than NODELIST_MOST if too many, and -1 if otherwise invalid.
 */
int64_t nodelist_count(const char *list);

bool nodelist_is_valid(const char *list);

/* Whether it has a function of Slurm 24.11, such as "switch{s1}", whose nodes only Slurm knows. */
bool nodelist_has_function(const char *list);

/* False if the list is invalid. Reads the list without expanding it. */
bool nodelist_contains(const char *list, const char *name);

/* Adds the names as a short list, joining neighbours that count up: "gpu[01-03],big". */
void nodelist_compress(const char *const *names, size_t count, struct text *list);

#endif
