#include "job_submit/engine/po.h"

#include <limits.h>
#include <string.h>

#include "common/ascii.h"
#include "common/slice.h"

#define LONGEST_SENTENCE 4096

/* The parts of an entry, in the order in which they come. */
enum part {
    PART_NONE,
    PART_CONTEXT,
    PART_ID,
    PART_TRANSLATION
};

struct reader {
    po_visitor *visit;
    void *data;
    bool failed; /* memory ran out */
    struct problem_list *problems;
    const char *path;
    int line, entry_line;
    enum part part;
    bool ignored; /* the entry is fuzzy, or has been reported */
    struct text id, translation;
};

/* Reports the first fault of an entry, and gives the entry up. */
static void reject(struct reader *reader, int line, const char *reason)
{
    if (!reader->ignored)
        problem_list_add(reader->problems, "%s:%d: %s", reader->path, line, reason);
    reader->ignored = true;
}

/* Letters beyond ASCII count, so that a placeholder whose name was translated is noticed. */
static bool is_placeholder_byte(char byte)
{
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_' || byte == ':' ||
           (unsigned char)byte >= 0x80;
}

static void check_placeholders(struct reader *reader)
{
    for (const char *at = text_string(&reader->translation); (at = strchr(at, '{')); at++) {
        struct problem problem;
        size_t length = 1;

        while (is_placeholder_byte(at[length]))
            length++;
        if (length == 1 || at[length] != '}' ||
            memmem(text_string(&reader->id), reader->id.length, at, length + 1))
            continue;
        problem_set(&problem, "the msgstr has %.*s, which its msgid lacks", (int)length + 1, at);
        reject(reader, reader->entry_line, problem.text);
        return;
    }
}

static void keep_entry(struct reader *reader)
{
    if (reader->id.length > LONGEST_SENTENCE || reader->translation.length > LONGEST_SENTENCE) {
        problem_list_add(reader->problems, "%s:%d: a msgid or msgstr may have at most %d bytes",
                         reader->path, reader->entry_line, LONGEST_SENTENCE);
        return;
    }
    check_placeholders(reader);
    if (!reader->ignored)
        reader->visit(reader->data, &reader->id, &reader->translation);
}

/* "CHARSET" is what a template says until a tool fills it in. */
static void check_header(const struct reader *reader)
{
    static const char *const accepted[] = {"UTF-8", "UTF8", "ASCII", "US-ASCII", "CHARSET"};
    struct slice rest = slice_of(strstr(text_string(&reader->translation), "charset="));
    struct slice charset;

    if (!slice_skip(&rest, "charset=") || !slice_next(&rest, ";\n", &charset))
        return;
    for (size_t i = 0; i < COUNT_OF(accepted); i++)
        if (slice_is_nocase(charset, accepted[i]))
            return;
    problem_list_add(reader->problems, "%s:%d: the charset is not UTF-8; convert it with msgconv",
                     reader->path, reader->entry_line);
}

static void finish_entry(struct reader *reader)
{
    if (reader->id.failed || reader->translation.failed)
        reader->failed = true;
    else if (reader->part == PART_ID)
        reject(reader, reader->entry_line, "this msgid has no msgstr");
    else if (reader->id.length == 0)
        check_header(reader);
    else if (!reader->ignored && reader->translation.length > 0)
        keep_entry(reader);
    text_reset(&reader->id);
    text_reset(&reader->translation);
    reader->part = PART_NONE;
    reader->ignored = false;
}

static int take_digits(const char **cursor, int base, int most)
{
    static const char digits[] = "0123456789abcdef";
    int number = 0;

    for (; most > 0; most--, ++*cursor) {
        const char *digit = memchr(digits, ascii_lower(**cursor), (size_t)base);

        if (!digit)
            break;
        number = number * base + (int)(digit - digits);
    }
    return number;
}

/* The byte that the escape after a backslash stands for, or 0 if there is none. */
static char take_escape(const char **cursor)
{
    static const char names[] = "abfnrtv\\\"'?";
    static const char bytes[] = "\a\b\f\n\r\t\v\\\"'?";
    const char *name = memchr(names, **cursor, sizeof(names) - 1);

    if (name) {
        ++*cursor;
        return bytes[name - names];
    }
    if (**cursor == 'x') {
        ++*cursor;
        return (char)take_digits(cursor, 16, 2);
    }

    const int number = take_digits(cursor, 8, 3);

    return (char)(number <= UCHAR_MAX ? number : 0);
}

/* Adds the quoted strings that fill the rest of the line. Returns what is wrong, or NULL. */
static const char *read_strings(const char *at, struct text *text)
{
    do {
        at += strspn(at, " \t\r");
        if (*at++ != '"')
            return "expected text in double quotes; write a quote inside it as \\\"";
        while (*at != '"') {
            char byte = *at++;

            if (byte == '\0')
                return "the closing quote is missing";
            if (byte == '\\')
                byte = take_escape(&at);
            if (byte == '\0')
                return "unknown escape; write a backslash as \\\\";
            text_add_bytes(text, &byte, 1);
        }
        at += 1 + strspn(at + 1, " \t\r");
    } while (*at != '\0' && *at != '#');
    return NULL;
}

/* Flags belong to the entry that follows, even to one that "#~" has put out of use. */
static void read_comment(struct reader *reader, const char *line)
{
    struct slice flags = slice_of(line);
    struct slice flag;

    if (reader->part != PART_NONE || line[1] == '~')
        finish_entry(reader);
    if (slice_skip(&flags, "#,"))
        while (slice_next(&flags, ", \t\r", &flag))
            reader->ignored = reader->ignored || slice_is(flag, "fuzzy");
}

static void start_part(struct reader *reader, enum part part)
{
    if (part != PART_TRANSLATION && reader->part >= part)
        finish_entry(reader);
    if (part == PART_CONTEXT)
        reject(reader, reader->line, "msgctxt is not supported");
    else if (part == PART_ID)
        reader->entry_line = reader->line;
    else if (reader->part != PART_ID)
        reject(reader, reader->line, "this msgstr has no msgid");
    reader->part = part;
}

static void read_keyword(struct reader *reader, struct slice keyword)
{
    if (slice_is(keyword, "msgctxt")) {
        start_part(reader, PART_CONTEXT);
    } else if (slice_is(keyword, "msgid")) {
        start_part(reader, PART_ID);
    } else if (slice_is(keyword, "msgstr")) {
        start_part(reader, PART_TRANSLATION);
    } else if (slice_is(keyword, "msgid_plural") || slice_skip(&keyword, "msgstr[")) {
        reject(reader, reader->line, "plural forms are not supported");
        reader->part = PART_TRANSLATION;
    } else {
        reject(reader, reader->line, "expected msgid, msgstr, a quoted string or a # comment");
        reader->part = PART_TRANSLATION;
    }
}

static void read_line(struct reader *reader, const char *line)
{
    line += strspn(line, " \t\r");

    const struct slice keyword = {line, strcspn(line, " \t\"")};

    if (*line == '#') {
        read_comment(reader, line);
    } else if (*line != '\0') {
        /* A stray line after a whole entry does not spoil that entry. */
        if (*line != '"' && reader->part == PART_TRANSLATION && !reader->ignored)
            finish_entry(reader);
        if (*line != '"' || reader->part == PART_NONE)
            read_keyword(reader, keyword);

        struct text *text = reader->part == PART_ID ? &reader->id : &reader->translation;
        const char *fault = read_strings(line + keyword.length, text);

        if (fault)
            reject(reader, reader->line, fault);
    }
}

int po_read(const char *path, char *content, po_visitor *visit, void *data,
            struct problem_list *problems)
{
    struct reader reader = {.visit = visit, .data = data, .problems = problems, .path = path};

    if (strncmp(content, "\ufeff", 3) == 0)
        content += 3;
    for (reader.line = 1; content; reader.line++)
        read_line(&reader, strsep(&content, "\n"));
    finish_entry(&reader);
    text_free(&reader.id);
    text_free(&reader.translation);
    return reader.failed ? -1 : 0;
}
