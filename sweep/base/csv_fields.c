#include "sweep/base/csv_fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/ascii.h"

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_SPACE "\xe2\x80\xaf"

/* The length of the space that starts the string, or 0. */
static size_t space_length(const char *string)
{
    if (ascii_starts_with(string, NO_BREAK_SPACE))
        return strlen(NO_BREAK_SPACE);
    if (ascii_starts_with(string, NARROW_SPACE))
        return strlen(NARROW_SPACE);
    return *string == ' ' || *string == '\t';
}

static const char *read_cell(const char *at, char separator, struct text *cell)
{
    size_t kept = 0;

    while (*at != separator && space_length(at))
        at += space_length(at);

    bool quoted = *at == '"';
    for (at += quoted; *at && (quoted || (*at != separator && *at != '\n' && *at != '\r'));) {
        const size_t space = space_length(at);

        if (quoted && *at == '"' && *++at != '"') {
            quoted = false;
        } else if (space) {
            text_add_bytes(cell, at, cell->length > 0 ? space : 0);
            at += space;
        } else {
            text_add_bytes(cell, at++, 1);
            kept = cell->length;
        }
    }
    text_truncate(cell, kept);
    return at;
}

void csv_split(const char **cursor, char separator, struct string_list *cells)
{
    const char *at = *cursor;
    struct text cell = {0};

    string_list_free(cells);
    for (;; at++) {
        text_reset(&cell);
        at = read_cell(at, separator, &cell);
        if (cells->count <= CSV_MOST_CELLS)
            string_list_add(cells, text_string(&cell));
        if (*at != separator)
            break;
    }
    text_free(&cell);
    at += *at == '\r';
    *cursor = at + (*at == '\n');
}

void csv_add_cell(struct text *text, const char *cell)
{
    const char *quote = strpbrk(cell, CSV_SEPARATORS "\"\r\n") ? "\"" : "";

    text_add(text, quote);
    if (*cell && strchr("=+-@", *cell))
        text_add(text, "'");
    for (; *cell; cell++)
        text_add_bytes(text, *cell == '"' ? "\"\"" : cell, *cell == '"' ? 2 : 1);
    text_add(text, quote);
}

void csv_add_number(struct text *text, double number)
{
    text_add(text, ",");
    if (isfinite(number))
        text_printf(text, "%.12g", number);
}

char csv_decimal_mark(const char *cell)
{
    const char *digits = cell + (*cell == '-' || *cell == '+');
    const char *first = strpbrk(cell, ".,");
    const char *last = first;

    if (!first)
        return 0;
    for (const char *next; (next = strpbrk(last + 1, ".,"));)
        last = next;
    if (last != first && *last == *first)
        return *last == '.' ? ',' : '.';
    if (last == first && *digits != '0' && first > digits && first - digits <= 3 &&
        strspn(last + 1, DIGITS) == 3 && !last[4])
        return '?';
    return *last;
}

double csv_number(const char *cell, char mark)
{
    char plain[64];
    size_t length = 0;
    bool whole_part = true;
    char *end;

    while (*cell && length < sizeof(plain) - 1) {
        const size_t gap = *cell != mark && strchr(".,'", *cell) ? 1 : space_length(cell);

        if (gap) {
            if (!whole_part || length == 0 || strspn(cell + gap, DIGITS) != 3)
                return NAN;
            cell += gap;
            continue;
        }
        if (*cell != mark && !strchr(DIGITS "+-eEdD", *cell))
            return NAN;
        whole_part = whole_part && strchr(DIGITS "+-", *cell);
        /* Fortran writes 1.5D+03. */
        plain[length++] = *cell == mark ? '.' : ascii_lower(*cell) == 'd' ? 'e' : *cell;
        cell++;
    }
    plain[length] = '\0';

    const double number = strtod(plain, &end);
    return length > 0 && !*cell && !*end && isfinite(number) ? number : NAN;
}
