/* The key=value words that a user writes in --comment. */
#ifndef FACTS_TAGS_H
#define FACTS_TAGS_H

#include <stdbool.h>
#include <stddef.h>

#include "job_submit/facts/slice.h"

/*
 * Finds the next tag of that key, in any letter case, from *cursor, which starts at the comment.
 * A tag starts the comment or follows a blank or punctuation, and blanks may surround its '='.
 * A value ends at a blank, ',' or ';', and loses its quotes and closing punctuation; a number
 * keeps a unit that follows it ("20 GB"). The value of `exception` runs to the end of the
 * comment and may be empty. What follows `exception=` still counts as tags, so that the order in
 * which a user writes them cannot hide one. A key with nothing after its '=' has an empty
 * value. '_' is no punctuation: "my_purpose=debug" holds no tag. `comment` may be NULL.
 */
bool tags_next(const char *comment, const char **cursor, const char *key, struct slice *value);

/*
 * "debug", "benchmark" or NULL: from purpose=, or a comment that is just that word, but for an
 * exception after it. Debug wins.
 */
const char *tags_purpose(const char *comment);

#endif
