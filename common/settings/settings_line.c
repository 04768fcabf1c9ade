#include "common/settings/settings_line.h"

#include <ini.h>
#include <stdio.h>
#include <string.h>

#include "common/ascii.h"
#include "common/utf8.h"

/* inih as any distribution builds it reads this much of a line. */
#define INIH_LINE_MAX 190

static bool is_odd_space(uint32_t code)
{
    return code == '\t' || code == '\v' || code == '\f' || code == 0xa0 ||
           (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code == 0x3000;
}

/* Soft hyphen, zero-width space, direction marks, word joiner, byte-order mark, DOS's end mark. */
static bool is_invisible(uint32_t code)
{
    return code == 0xad || code == 0x200b || code == 0x200e || code == 0x200f || code == 0x2060 ||
           code == 0xfeff || code == 0x1a;
}

/* Undoes what pasting from a web page brings along, so that the line means what it looks like. */
static void normalize(char *bytes, size_t length)
{
    char *out = bytes;
    for (size_t at = 0; at < length;) {
        struct utf8_character character = utf8_decode(bytes + at, length - at);
        if (is_odd_space(character.code))
            *out++ = ' ';
        else if (!is_invisible(character.code))
            out = (char *)memmove(out, bytes + at, character.length) + character.length;
        at += character.length;
    }
    *out = '\0';
}

static char *skip_spaces(char *string)
{
    return string + strspn(string, " ");
}

static char *trim(char *string)
{
    string = skip_spaces(string);
    for (size_t length = strlen(string); length > 0 && string[length - 1] == ' '; length--)
        string[length - 1] = '\0';
    return string;
}

static bool is_comment_mark(char c)
{
    return c == '#' || c == ';';
}

static bool says_nothing(char *string)
{
    const char *start = skip_spaces(string);
    return *start == '\0' || is_comment_mark(*start);
}

/* Editors curl quotes each in their own way, so any mark closes a quote of its family. */
static const char *const quote_families[][7] = {
    {"\"", "“", "”", "„", "«", "»", NULL},
    {"'", "‘", "’", NULL},
};

static size_t mark_length(const char *string, const char *const *marks)
{
    for (; *marks; marks++)
        if (strncmp(string, *marks, strlen(*marks)) == 0)
            return strlen(*marks);
    return 0;
}

static const char *const *opening_family(const char *string)
{
    for (size_t i = 0; i < COUNT_OF(quote_families); i++)
        if (mark_length(string, quote_families[i]) > 0)
            return quote_families[i];
    return NULL;
}

/* The first mark after which the line says nothing. Curly quotes may stand within straight ones. */
static int unquote(char *string, const char *const *family, const char **value,
                   struct problem *problem)
{
    char *inside = string + mark_length(string, family);
    bool is_straight = inside == string + 1;
    for (char *at = inside; *at; at++) {
        size_t length = mark_length(at, family);
        if (length > 0 && says_nothing(at + length)) {
            *at = '\0';
            *value = inside;
            return 0;
        }
        if (length > 0 && (length == 1 || !is_straight))
            return problem_set(problem, "text follows the closing quote; put one pair of quotes "
                                        "around the whole value, of a kind that is not inside it");
    }
    return problem_set(problem, "a quote is opened and not closed");
}

/* As in "Ask us in #gpu-lab", which to cut short would lose words without anyone noticing. */
static bool may_be_prose(const char *value, const char *mark)
{
    if (mark[0] != '#' || !ascii_is_letter(mark[1]))
        return false;
    int words = 0;
    for (const char *at = value + 1; at < mark; at++)
        words += at[0] == ' ' && ascii_is_letter(at[-1]);
    return words >= 3;
}

/* A comment starts after a space, so a URL keeps its '#' and ';'. */
static int parse_value(char *string, const char **value, struct problem *problem)
{
    char *start = skip_spaces(string);
    const char *const *family = opening_family(start);
    if (family)
        return unquote(start, family, value, problem);

    char *end = start;
    while (*end && !(is_comment_mark(*end) && (end == start || end[-1] == ' ')))
        end++;
    if (may_be_prose(start, end))
        return problem_set(problem, "'#' may start a comment or be part of the value; put a space "
                                    "after it, or quotes around the value");
    *end = '\0';
    *value = trim(start);
    return 0;
}

static char *closing_bracket(char *opening)
{
    int depth = 0;
    for (char *at = opening; *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (depth == 0)
            return at;
    }
    return NULL;
}

static int parse_header(char *string, struct settings_line *line, struct problem *problem)
{
    char *end = closing_bracket(string);
    if (!end)
        return problem_set(problem, "the section header lacks its closing ']'");
    if (!says_nothing(end + 1))
        return problem_set(problem, "text follows the section header; give it a line of its own");
    *end = '\0';
    /* Problems quote a header, and a webhook's URL is a secret. */
    if (strstr(string, "://"))
        return problem_set(problem, "a URL does not belong in a section header");

    char *kind = trim(string + 1);
    if (*kind == '\0')
        return problem_set(problem, "the section header is empty");
    char *name = kind;
    for (; *name && *name != ' '; name++)
        *name = ascii_lower(*name);
    if (*name)
        *name++ = '\0';
    name = skip_spaces(name);

    line->left = kind;
    line->right = name;
    const char *const *family = opening_family(name);
    return family ? unquote(name, family, &line->right, problem) : 0;
}

static int note_key_length(void *key_length, const char *section, const char *key,
                           const char *value)
{
    (void)section;
    *(size_t *)key_length = key && value ? strlen(key) : 0;
    return 1;
}

/*
 * inih decides whether a line is an entry and where its key ends. It sees one line at a time, and
 * only the start: its own limits, continuation lines and comment rules depend on how it was built.
 */
static size_t measure_key(const char *string)
{
    char start[INIH_LINE_MAX + 1];
    snprintf(start, sizeof start, "%.*s", INIH_LINE_MAX, string);
    size_t key_length = 0;
    return ini_parse_string(start, note_key_length, &key_length) == 0 ? key_length : 0;
}

/* A URL on a line of its own, or its tail, must not be reported as an unknown key. */
static bool looks_like_url(const char *string, size_t key_length)
{
    return strcspn(string, "?&") < key_length || ascii_starts_with(string + key_length, "://");
}

static int parse_entry(char *string, struct settings_line *line, struct problem *problem)
{
    size_t key_length = measure_key(string);
    if (key_length == 0 && strchr(string, '=') && strcspn(string, "=:") >= INIH_LINE_MAX)
        return problem_set(problem, "the key must be shorter than %d bytes", INIH_LINE_MAX);
    if (key_length == 0 || looks_like_url(string, key_length))
        return problem_set(problem, "expected \"key = value\" on one line, a [section], or a "
                                    "comment that starts with '#' or ';'");
    char *value = skip_spaces(string + key_length) + 1;
    string[key_length] = '\0';
    line->left = string;
    return parse_value(value, &line->right, problem);
}

static bool is_plain_text(const char *string)
{
    for (const char *at = string; *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    return utf8_is_valid(string, strlen(string));
}

int settings_line_parse(char *bytes, size_t length, struct settings_line *line,
                        struct problem *problem)
{
    bool has_zero_byte = memchr(bytes, '\0', length) != NULL;
    normalize(bytes, length);
    char *start = skip_spaces(bytes);
    line->kind = *start == '[' ? SETTINGS_LINE_HEADER : SETTINGS_LINE_ENTRY;
    if (has_zero_byte)
        return problem_set(problem, "the line holds a zero byte: the file may be damaged");
    if (says_nothing(start)) {
        line->kind = SETTINGS_LINE_BLANK;
        return 0;
    }
    if ((*start == '[' ? parse_header : parse_entry)(start, line, problem) < 0)
        return -1;
    if (!is_plain_text(line->left) || !is_plain_text(line->right))
        return problem_set(problem, "the line holds a control character or bytes that are not "
                                    "UTF-8; save the file as UTF-8 text");
    return 0;
}
