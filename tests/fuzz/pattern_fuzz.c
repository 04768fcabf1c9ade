/* The input is four lines: a pattern, a subject, a replacement, and a digit for the position. */
#include <stdint.h>
#include <stdlib.h>

#include "tests/fuzz/pattern_oracle.h"

/* Lua's matcher cannot be stopped, and takes the subject's length to the power of the repeats. */
enum {
    LONGEST_SUBJECT = 20,
    LONGEST_PATTERN = 120,
    MOST_REPEATS = 5
};

static const char *take_line(const char **rest, const char *end, size_t longest, size_t *length)
{
    const char *line = *rest;
    const char *newline = memchr(line, '\n', (size_t)(end - line));
    size_t whole = (size_t)((newline ? newline : end) - line);
    *length = whole < longest ? whole : longest;
    *rest = newline ? newline + 1 : end;
    return line;
}

static size_t count_repeats(const char *pattern, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += pattern[i] != '\0' && strchr("*+-?", pattern[i]);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct oracle oracle;
    if (!oracle.ours && !oracle_open(&oracle))
        abort();

    const char *rest = (const char *)data;
    const char *end = rest + size;
    struct question question;
    question.pattern.bytes = take_line(&rest, end, LONGEST_PATTERN, &question.pattern.length);
    question.subject.bytes = take_line(&rest, end, LONGEST_SUBJECT, &question.subject.length);
    question.replacement.bytes = take_line(&rest, end, size, &question.replacement.length);
    question.number = rest < end ? *rest - '0' : 1;
    if (count_repeats(question.pattern.bytes, question.pattern.length) <= MOST_REPEATS &&
        !oracle_agrees(&oracle, &question))
        abort();
    return 0;
}
