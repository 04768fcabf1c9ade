#include "job_submit/tags/tag_syntax.h"

#include <string.h>
#include <strings.h>

#include "common/ascii.h"
#include "common/problem.h"

#define DIGITS "0123456789"

/* The curly ones come with text that was pasted from a wiki or a chat. */
static const struct quotes {
    const char *open, *close;
} QUOTES[] = {
    {"\"", "\""}, {"'", "'"}, {"`", "`"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"},
};

static bool is_one_of(char byte, const char *set)
{
    return byte != '\0' && strchr(set, byte);
}

/* Beyond ASCII all is letters, but for the no-break space and U+2000 to U+203F. */
static bool follows_word(const char *comment, const char *at)
{
    if (at == comment)
        return false;
    if ((unsigned char)at[-1] < 0x80)
        return ascii_is_letter(at[-1]) || is_one_of(at[-1], DIGITS "_");
    if (at - comment >= 2 && memcmp(at - 2, "\u00a0", 2) == 0)
        return false;
    return at - comment < 3 || memcmp(at - 3, "\xe2\x80", 2) != 0;
}

static struct slice without_trailing(struct slice text, const char *set)
{
    while (text.length > 0 && is_one_of(text.start[text.length - 1], set))
        text.length--;
    return text;
}

static struct slice trimmed(struct slice text)
{
    while (text.length > 0 && is_one_of(*text.start, TAG_BLANKS))
        text = (struct slice){text.start + 1, text.length - 1};
    return without_trailing(text, TAG_BLANKS);
}

static bool drop_suffix(struct slice *text, const char *suffix)
{
    const size_t length = strlen(suffix);

    if (text->length < length || memcmp(text->start + text->length - length, suffix, length) != 0)
        return false;
    text->length -= length;
    return true;
}

struct slice tag_bare(struct slice word)
{
    size_t before;

    for (size_t i = 0; i < COUNT_OF(QUOTES); i++)
        slice_skip(&word, QUOTES[i].open);
    do {
        before = word.length;
        word = without_trailing(word, ".:!?)]}>");
        for (size_t i = 0; i < COUNT_OF(QUOTES); i++)
            drop_suffix(&word, QUOTES[i].close);
    } while (word.length < before);
    return word;
}

struct slice tag_word_at(const char *at)
{
    return (struct slice){at, strcspn(at, TAG_SEPARATORS)};
}

static const char *end_of(struct slice text)
{
    return text.start + text.length;
}

static bool is_unit(struct slice word)
{
    static const char *const endings[] = {"", "b", "ib"};

    if (word.length == 0 || !is_one_of(*word.start, "kKmMgGtT"))
        return false;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_is_nocase((struct slice){word.start + 1, word.length - 1}, endings[i]))
            return true;
    return false;
}

const char *tag_read_value(const char *at, struct slice *value)
{
    at += *at == '='; /* as in "gpumem==40G" */

    const struct slice word = tag_word_at(ascii_skip_space(at));

    /* In "gpumem= purpose=debug" the next word is a tag of its own. */
    if (word.start > at && memchr(word.start, '=', word.length)) {
        *value = (struct slice){at, 0};
        return at;
    }
    *value = tag_bare(word);
    const bool is_number = value->length > 0 && without_trailing(*value, DIGITS ".").length == 0;
    if (is_number && end_of(*value) == end_of(word)) {
        const struct slice next = tag_word_at(ascii_skip_space(end_of(word)));

        if (is_unit(tag_bare(next)) && tag_bare(next).start == next.start)
            value->length = (size_t)(end_of(tag_bare(next)) - value->start);
    }
    return end_of(*value);
}

/* A quote before a letter is an apostrophe, as in 'it's due', and closes nothing. */
static bool has_closing_quote(struct slice text, const char *quote)
{
    for (; text.length > 0; text = (struct slice){text.start + 1, text.length - 1}) {
        struct slice rest = text;

        if (slice_skip(&rest, quote) && rest.length > 0 && !ascii_is_letter(*rest.start))
            return true;
    }
    return false;
}

const char *tag_read_reason(const char *at, struct slice *reason)
{
    const struct slice rest = slice_of(at);

    *reason = trimmed(rest);
    for (size_t i = 0; i < COUNT_OF(QUOTES); i++) {
        struct slice inside = *reason;

        if (slice_skip(&inside, QUOTES[i].open) && drop_suffix(&inside, QUOTES[i].close) &&
            !has_closing_quote(inside, QUOTES[i].close)) {
            *reason = trimmed(inside);
            break;
        }
    }
    return end_of(rest);
}

/* From the start of the next tag of that key to its '='. The start is NULL if there is none. */
static struct slice find_key(const char *comment, const char *from, const char *key)
{
    const size_t key_length = strlen(key);

    for (const char *at = from; *at != '\0'; at++) {
        if (ascii_lower(*at) != ascii_lower(*key) || strncasecmp(at, key, key_length) != 0 ||
            follows_word(comment, at))
            continue;

        const char *sign = ascii_skip_space(at + key_length);

        if (*sign == '=')
            return (struct slice){at, (size_t)(sign + 1 - at)};
    }
    return (struct slice){0};
}

bool tag_next(const char *comment, const char **cursor, const char *key, struct slice *value)
{
    if (!comment || !*cursor || !*key)
        return false;

    const struct slice found = find_key(comment, *cursor, key);
    if (!found.start)
        return false;
    *cursor = strcasecmp(key, "exception") == 0 ? tag_read_reason(end_of(found), value)
                                                : tag_read_value(end_of(found), value);
    return true;
}
