#include "job_submit/sandbox/byte_set.h"

#include <stddef.h>

#include "common/problem.h"

/* The bits of the bytes `first` to `last`, which lie in the same word. */
#define BITS(first, last) ((UINT64_MAX << (first) % 64) & (UINT64_MAX >> (63 - (last) % 64)))

static const struct byte_class {
    char letter;
    uint64_t below_64;
    uint64_t below_128;
} CLASSES[] = {
    {'s', BITS('\t', '\r') | BITS(' ', ' '), 0},
    {'w', BITS('0', '9'), BITS('A', 'Z') | BITS('a', 'z')},
    {'d', BITS('0', '9'), 0},
    {'a', 0, BITS('A', 'Z') | BITS('a', 'z')},
    {'l', 0, BITS('a', 'z')},
    {'u', 0, BITS('A', 'Z')},
    {'x', BITS('0', '9'), BITS('A', 'F') | BITS('a', 'f')},
    {'p', BITS('!', '/') | BITS(':', '?'), BITS('@', '@') | BITS('[', '`') | BITS('{', '~')},
    {'g', BITS('!', '?'), BITS('@', '~')},
    {'c', BITS(0, 31), BITS(127, 127)},
    {'z', BITS(0, 0), 0}, /* gone from the manual, but Lua still takes it */
};

static const struct byte_class *find_class(char letter)
{
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++)
        if (letter == CLASSES[i].letter || letter == CLASSES[i].letter - 'a' + 'A')
            return &CLASSES[i];
    return NULL;
}

bool byte_set_is_class(char letter)
{
    return find_class(letter) != NULL;
}

bool byte_set_is_full(const struct byte_set *set)
{
    return (set->words[0] & set->words[1] & set->words[2] & set->words[3]) == UINT64_MAX;
}

static void invert(struct byte_set *set)
{
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        set->words[i] = ~set->words[i];
}

static void add_range(struct byte_set *set, char first, char last)
{
    unsigned top = (unsigned char)last;
    for (unsigned from = (unsigned char)first; from <= top; from = (from | 63) + 1)
        set->words[from / 64] |= BITS(from, top < (from | 63) ? top : 63);
}

static void add_escaped(struct byte_set *set, char letter)
{
    const struct byte_class *class = find_class(letter);
    if (!class) {
        add_range(set, letter, letter);
        return;
    }
    struct byte_set members = {{class->below_64, class->below_128}};
    if (letter != class->letter)
        invert(&members);
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        set->words[i] |= members.words[i];
}

/* The first member may be a "]". */
static const char *find_closing_bracket(const char *members, const char *end)
{
    for (const char *at = members; at < end; at++) {
        if (*at == ']' && at > members)
            return at;
        if (*at == '%' && at + 1 < end)
            at++;
    }
    return NULL;
}

static const char *parse_brackets(struct byte_set *set, const char *at, const char *end)
{
    bool inverted = at < end && *at == '^';
    at += inverted;
    const char *closing = find_closing_bracket(at, end);
    if (!closing)
        return NULL;
    while (at < closing) {
        if (*at == '%') {
            add_escaped(set, at[1]);
            at += 2;
        } else {
            bool is_range = closing - at > 2 && at[1] == '-';
            add_range(set, at[0], at[is_range ? 2 : 0]);
            at += is_range ? 3 : 1;
        }
    }
    if (inverted)
        invert(set);
    return closing + 1;
}

const char *byte_set_parse(struct byte_set *set, const char *text, const char *end)
{
    *set = (struct byte_set){0};
    switch (*text) {
    case '[':
        return parse_brackets(set, text + 1, end);
    case '%':
        if (text + 1 == end)
            return NULL;
        add_escaped(set, text[1]);
        return text + 2;
    case '.':
        invert(set);
        return text + 1;
    default:
        add_range(set, *text, *text);
        return text + 1;
    }
}
