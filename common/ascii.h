/* What <ctype.h> offers, but the same in every locale and safe for any char. */
#ifndef COMMON_ASCII_H
#define COMMON_ASCII_H

#include <stdbool.h>
#include <stddef.h>

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline const char *ascii_skip_space(const char *string)
{
    while (ascii_is_space(*string))
        string++;
    return string;
}

/* Whether `string` starts with the lower-case `prefix`, in any letter case. */
static inline bool ascii_starts_with(const char *string, const char *prefix)
{
    for (size_t i = 0; prefix[i]; i++)
        if (ascii_lower(string[i]) != prefix[i])
            return false;
    return true;
}

#endif
