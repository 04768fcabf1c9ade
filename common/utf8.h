/* UTF-8, whatever the locale. */
#ifndef COMMON_UTF8_H
#define COMMON_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UTF8_INVALID UINT32_MAX
#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

struct utf8_character {
    uint32_t code; /* or UTF8_INVALID, for a byte that starts no well-formed character */
    size_t length; /* 1 to 4 */
};

/* The first character of at least one byte. */
struct utf8_character utf8_decode(const char *bytes, size_t length);

bool utf8_is_valid(const char *bytes, size_t length);

/* The length of the longest prefix of at most `most` bytes that splits no character. */
size_t utf8_cut(const char *bytes, size_t length, size_t most);

#endif
