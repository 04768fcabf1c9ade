#include "common/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"

#define FIRST_CAPACITY 256
#define EXCERPT_BYTES 60
#define ESCAPE_LENGTH (sizeof "\\xNN" - 1)

/* Makes room for `extra` more bytes and a terminator. */
static bool reserve(struct text *text, size_t extra)
{
    if (extra > SIZE_MAX / 4 - text->length)
        text->failed = true;
    if (text->failed)
        return false;
    if (text->length + extra < text->capacity)
        return true;

    size_t capacity = text->capacity ? text->capacity : FIRST_CAPACITY;
    while (capacity <= text->length + extra)
        capacity *= 2;
    char *data = realloc(text->data, capacity);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    if (!reserve(text, length))
        return;
    if (length > 0)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_number(struct text *text, int64_t number)
{
    char digits[sizeof "-9223372036854775808"];
    char *first = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--first = '-';
    text_add_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(small, sizeof small, format, arguments);
    if (length < 0) {
        text->failed = true;
    } else if ((size_t)length < sizeof small) {
        text_add_bytes(text, small, (size_t)length);
    } else if (reserve(text, (size_t)length)) {
        text->failed = vsnprintf(text->data + text->length, (size_t)length + 1, format, again) < 0;
        text->length += text->failed ? 0 : (size_t)length;
        text->data[text->length] = '\0';
    }
    va_end(again);
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

/* Whether a terminal or a viewer would act on the character instead of showing it. */
static bool is_control(uint32_t code)
{
    static const struct {
        uint32_t first, last;
    } ranges[] = {
        {0x0000, 0x001f}, /* C0 */
        {0x007f, 0x009f}, /* delete and C1 */
        {0x061c, 0x061c}, /* Arabic letter mark */
        {0x200e, 0x200f}, /* direction marks */
        {0x2028, 0x202e}, /* line and paragraph separators, direction overrides */
        {0x2066, 0x2069}, /* direction isolates */
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return true;
    return false;
}

void text_add_printable(struct text *text, const char *bytes, size_t length, size_t most)
{
    size_t kept = utf8_cut(bytes, length, most);
    for (size_t at = 0; at < kept;) {
        struct utf8_character character = utf8_decode(bytes + at, kept - at);
        if (bytes[at] == '\t' || bytes[at] == '\n' || bytes[at] == '\r')
            text_add(text, " ");
        else if (character.code == UTF8_INVALID || is_control(character.code))
            for (size_t i = 0; i < character.length; i++)
                text_printf(text, "\\x%02x", (unsigned char)bytes[at + i]);
        else
            text_add_bytes(text, bytes + at, character.length);
        at += character.length;
    }
    text_add(text, kept < length ? "..." : "");
}

struct text_excerpt text_excerpt(const char *string)
{
    struct text_excerpt excerpt = {0};
    _Static_assert(sizeof excerpt.text >= EXCERPT_BYTES * ESCAPE_LENGTH + sizeof "...",
                   "the text below must never have to grow");
    struct text text = {.data = excerpt.text, .capacity = sizeof excerpt.text};
    text_add_printable(&text, string, strlen(string), EXCERPT_BYTES);
    return excerpt;
}

void text_add_json(struct text *text, const char *string)
{
    static const char *const escapes[] = {
        ['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\",
    };
    text_add(text, string ? "\"" : "null");
    if (!string)
        return;

    const size_t length = strlen(string);
    size_t added = 0; /* runs of ordinary characters are added in one piece */
    for (size_t at = 0; at < length;) {
        const struct utf8_character character = utf8_decode(string + at, length - at);
        const char *escape = character.code == UTF8_INVALID       ? "\xef\xbf\xbd"
                             : character.code < COUNT_OF(escapes) ? escapes[character.code]
                                                                  : NULL;
        if (escape || is_control(character.code)) {
            text_add_bytes(text, string + added, at - added);
            if (escape)
                text_add(text, escape);
            else
                text_printf(text, "\\u%04x", (unsigned)character.code);
            added = at + character.length;
        }
        at += character.length;
    }
    text_add_bytes(text, string + added, length - added);
    text_add(text, "\"");
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
    text_add(text, "");
    if (text->failed) {
        text_free(text);
        return NULL;
    }
    char *string = text->data;
    *text = (struct text){0};
    return string;
}

void text_truncate(struct text *text, size_t length)
{
    if (length >= text->length)
        return;
    text->length = length;
    text->data[length] = '\0';
}

void text_reset(struct text *text)
{
    text_truncate(text, 0);
    text->failed = false;
}

void text_free(struct text *text)
{
    if (!text)
        return;
    free(text->data);
    *text = (struct text){0};
}
