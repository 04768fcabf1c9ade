#include "conduct/grant/config_edit.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

struct line {
    struct slice words, end;
};

/* Lines end as settings_read() has it, so that their numbers agree. */
static bool next_line(struct slice *rest, struct line *line)
{
    static const char *const ends[] = {"\r\r\n", "\r\n", "\r", "\n"};

    if (rest->length == 0)
        return false;
    line->words = (struct slice){rest->start, 0};
    for (; rest->length > 0 && *rest->start != '\n' && *rest->start != '\r'; rest->length--)
        line->words.length = (size_t)(++rest->start - line->words.start);
    line->end = (struct slice){rest->start, 0};
    for (size_t i = 0; i < COUNT_OF(ends) && line->end.length == 0; i++)
        line->end.length = slice_skip(rest, ends[i]) ? strlen(ends[i]) : 0;
    return true;
}

/* Its first visible character in ASCII, or 0. */
static char first_of(struct slice words)
{
    for (size_t i = 0; i < words.length; i++)
        if (words.start[i] > ' ' && words.start[i] < 0x7f)
            return words.start[i];
    return 0;
}

static bool has_comment_mark(struct slice words)
{
    return memchr(words.start, ';', words.length) || memchr(words.start, '#', words.length);
}

static void add_slice(struct text *text, struct slice slice)
{
    text_add_bytes(text, slice.start, slice.length);
}

void config_edit_append(struct slice content, const struct settings_section *section,
                        struct text *edited)
{
    struct slice rest = content, end = slice_of("\n");
    struct line last = {slice_of(""), end};

    while (next_line(&rest, &last))
        end = last.end.length > 0 ? last.end : end;
    add_slice(edited, content);
    if (last.end.length == 0)
        add_slice(edited, end);
    if (content.length > 0)
        add_slice(edited, end);
    text_printf(edited, "[%s %s]", section->kind, section->name);
    add_slice(edited, end);
    for (size_t i = 0; i < section->count; i++) {
        const char *value = section->entries[i].value;
        const bool needs_quotes = strpbrk(value, "#;") || *value == '\'' || *value == '"';
        const char *quote = !needs_quotes ? "" : strchr(value, '"') ? "'" : "\"";

        text_printf(edited, "%s =%s%s%s%s", section->entries[i].key, *value ? " " : "", quote,
                    value, quote);
        add_slice(edited, end);
    }
}

static bool is_entry_of(const struct settings_section *section, int number)
{
    for (size_t i = 0; i < section->count; i++)
        if (section->entries[i].line == number)
            return true;
    return number == section->bad_line;
}

/* A header may be repeated further down, and then only its entries show whose it is. */
static bool is_header_of(const struct settings_section *section, int number, struct slice rest)
{
    bool is_ours = number == section->line;

    for (struct line line; !is_ours && next_line(&rest, &line) && first_of(line.words) != '[';)
        is_ours = is_entry_of(section, ++number);
    return is_ours;
}

void config_edit_remove(struct slice content, const struct settings_section *section,
                        struct text *edited)
{
    bool is_inside = false, is_removing = false;
    struct line line;

    text_add(edited, slice_skip(&content, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "");
    size_t before_blank = edited->length; /* the length without a blank line that it ends with */

    for (int number = 1; next_line(&content, &line); number++) {
        const char first = first_of(line.words);

        if (first == '[')
            is_inside = is_header_of(section, number, content);

        const bool is_ours = is_inside && first && first != ';' && first != '#';
        if (is_ours && !has_comment_mark(line.words)) {
            is_removing = true;
            continue;
        }
        if (is_removing && line.words.length == 0) /* one blank line is enough */
            text_truncate(edited, before_blank);
        is_removing = false;
        before_blank = edited->length;
        text_add(edited, is_ours ? "; " : "");
        add_slice(edited, line.words);
        add_slice(edited, line.end);
        before_blank = line.words.length == 0 ? before_blank : edited->length;
    }
    if (is_removing)
        text_truncate(edited, before_blank);
}
