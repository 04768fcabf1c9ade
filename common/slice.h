/* A piece of a string that someone else owns, and lists such as "lab,idle". */
#ifndef COMMON_SLICE_H
#define COMMON_SLICE_H

#include <stdbool.h>
#include <stddef.h>

struct slice {
    const char *start;
    size_t length;
};

/* NULL gives the empty slice. */
struct slice slice_of(const char *string);

/* An order for sorting and searching, which is not the alphabet's: shorter comes first. */
int slice_compare(struct slice a, struct slice b);

bool slice_equals(struct slice a, struct slice b);
bool slice_is(struct slice slice, const char *string);
bool slice_is_nocase(struct slice slice, const char *string);

/* Removes `prefix` if the slice starts with it. */
bool slice_skip(struct slice *slice, const char *prefix);

/* Takes the next item off `rest`, without blanks around it. Passes over empty items. */
bool slice_next(struct slice *rest, const char *separators, struct slice *item);

/* Whether a comma-separated list, which may be NULL, has that item. */
bool slice_listed(struct slice item, const char *list);

#endif
