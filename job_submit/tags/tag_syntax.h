/* How key=value is written in a comment, whatever the key. */
#ifndef JOB_SUBMIT_TAGS_TAG_SYNTAX_H
#define JOB_SUBMIT_TAGS_TAG_SYNTAX_H

#include "common/slice.h"

#define TAG_BLANKS " \t\n\v\f\r"
#define TAG_SEPARATORS TAG_BLANKS ",;" /* between words */

/*
 * Finds the next tag of that key, in any letter case, from *cursor, which starts at the comment.
 * A tag starts the comment or follows a blank or punctuation, and blanks may surround its '='.
 * What follows `exception=` still counts as tags, so that the order in which a user writes them
 * cannot hide one. '_' is no punctuation: "my_purpose=debug" holds no tag. `comment` may be NULL.
 */
bool tag_next(const char *comment, const char **cursor, const char *key, struct slice *value);

/*
 * These read what follows a '=', which may be nothing, and give where the search goes on. A value
 * ends at a blank, ',' or ';', and loses its quotes and closing punctuation; a number keeps a unit
 * that follows it ("20 GB"). An exception's reason runs to the end.
 */
const char *tag_read_value(const char *at, struct slice *value);
const char *tag_read_reason(const char *at, struct slice *reason);

/* Up to the next blank, ',' or ';'. */
struct slice tag_word_at(const char *at);

/* Without an opening quote, and without any closing quotes and punctuation. */
struct slice tag_bare(struct slice word);

#endif
