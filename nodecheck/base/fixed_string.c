#include "nodecheck/base/fixed_string.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/ascii.h"
#include "common/text.h"
#include "common/utf8.h"

#define DIGITS_MOST 18

void fixed_printf(char *field, size_t size, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(field, size, format, arguments);
    va_end(arguments);
}

bool fixed_append(char *field, size_t size, const char *separator, const char *item)
{
    size_t used = strlen(field);

    if (used == 0)
        separator = "";
    if (used + strlen(separator) + strlen(item) >= size)
        return false;
    fixed_printf(field + used, size - used, "%s%s", separator, item);
    return true;
}

void fixed_make_printable(char *field, size_t size)
{
    struct text printable = {0};

    text_add_printable(&printable, field, strlen(field), size);

    const char *string = text_string(&printable);

    fixed_printf(field, size, "%.*s", (int)utf8_cut(string, strlen(string), size - 1), string);
    text_free(&printable);
}

bool string_skip(const char **cursor, const char *prefix)
{
    if (!string_starts_with(*cursor, prefix))
        return false;
    *cursor += strlen(prefix);
    return true;
}

bool string_number(const char **cursor, int64_t *value)
{
    int64_t number = 0;
    size_t length = 0;

    for (; ascii_is_digit((*cursor)[length]); length++) {
        if (length == DIGITS_MOST)
            return false;
        number = number * 10 + ((*cursor)[length] - '0');
    }
    if (length > 0 && value)
        *value = number;
    *cursor += length;
    return length > 0;
}

int64_t string_count_ranges(const char *list)
{
    int64_t count = 0;

    for (int64_t first; string_number(&list, &first) && count < INT32_MAX;
         string_skip(&list, ",")) {
        int64_t last = first;

        if (string_skip(&list, "-") && (!string_number(&list, &last) || last < first))
            break;
        count += last - first + 1;
    }
    return count;
}

const char *string_find_last(const char *string, const char *part)
{
    const char *last = NULL;

    for (const char *found = strstr(string, part); found; found = strstr(found + 1, part))
        last = found;
    return last;
}

const char *string_after(const char *string, const char *key)
{
    const char *found = strstr(string, key);

    return found ? ascii_skip_space(found + strlen(key)) : "";
}

bool string_is_any(const char *string, const char *const *list)
{
    while (*list && strcmp(string, *list) != 0)
        list++;
    return *list != NULL;
}

bool string_starts_with_any(const char *string, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (string_starts_with(string, *prefixes))
            return true;
    return false;
}

/* FNV-1a, less two bits. */
int64_t string_hash(const char *bytes, size_t length)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
    return (int64_t)(hash >> 2);
}
