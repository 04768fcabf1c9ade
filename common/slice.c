#include "common/slice.h"

#include <string.h>
#include <strings.h>

struct slice slice_of(const char *string)
{
    return string ? (struct slice){string, strlen(string)} : (struct slice){"", 0};
}

int slice_compare(struct slice a, struct slice b)
{
    if (a.length != b.length)
        return a.length < b.length ? -1 : 1;
    return a.length == 0 ? 0 : memcmp(a.start, b.start, a.length);
}

bool slice_equals(struct slice a, struct slice b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.start, b.start, a.length) == 0);
}

bool slice_is(struct slice slice, const char *string)
{
    return slice_equals(slice, slice_of(string));
}

bool slice_is_nocase(struct slice slice, const char *string)
{
    return slice.length == strlen(string) &&
           (slice.length == 0 || strncasecmp(slice.start, string, slice.length) == 0);
}

static void advance(struct slice *slice, size_t bytes)
{
    if (bytes == 0) /* the start may be NULL */
        return;
    slice->start += bytes;
    slice->length -= bytes;
}

bool slice_skip(struct slice *slice, const char *prefix)
{
    const size_t length = strlen(prefix);

    if (slice->length < length || memcmp(slice->start, prefix, length) != 0)
        return false;
    advance(slice, length);
    return true;
}

bool slice_next(struct slice *rest, const char *separators, struct slice *item)
{
    while (rest->length > 0 && (*rest->start == ' ' || strchr(separators, *rest->start)))
        advance(rest, 1);

    *item = (struct slice){rest->start, 0};
    while (item->length < rest->length && !strchr(separators, item->start[item->length]))
        item->length++;
    advance(rest, item->length);

    while (item->length > 0 && item->start[item->length - 1] == ' ')
        item->length--;
    return item->length > 0;
}

bool slice_listed(struct slice item, const char *list)
{
    struct slice rest = slice_of(list);
    struct slice listed;

    while (slice_next(&rest, ",", &listed))
        if (slice_equals(listed, item))
            return true;
    return false;
}
