/*
 * From a file's bytes to its sections and entries. inih splits each entry. Headers and values are
 * read here: inih cuts them at 49 and about 200 bytes, knows no quotes and skips empty sections.
 */
#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/settings/settings.h"
#include "common/units.h"
#include "common/utf8.h"

#define FILE_MAX MIB

/* Each is compared with those before it, which must not keep a controller busy. */
#define STATEMENTS_MAX 5000

/* inih as any distribution builds it reads this much of a line. */
#define INIH_LINE_MAX 190

struct reader {
    struct settings_file *file;
    struct problem_list *problems;
    int line, statements;
    struct settings_section *section; /* NULL before the first header, and after a malformed one */
    bool has_seen_header;
};

/* Undoes what pasting from a web page brings along, so that the line means what it looks like. */
static void normalize(char *bytes, size_t length)
{
    char *out = bytes;
    for (size_t at = 0; at < length;) {
        const struct utf8_character character = utf8_decode(bytes + at, length - at);
        const uint32_t code = character.code;
        /* Soft hyphen, zero-width space, direction marks, word joiner, BOM, DOS's end mark. */
        const bool is_invisible = code == 0xad || code == 0x200b || code == 0x200e ||
                                  code == 0x200f || code == 0x2060 || code == 0xfeff ||
                                  code == 0x1a;
        if (code == '\t' || code == '\v' || code == '\f' || code == 0xa0 ||
            (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code == 0x3000)
            *out++ = ' ';
        else if (!is_invisible)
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

/* Whether it is blank, or a comment. */
static bool says_nothing(char *string)
{
    return strchr("#;", *skip_spaces(string)) != NULL;
}

static bool is_plain_text(const char *string)
{
    for (const char *at = string; *at; at++)
        if ((unsigned char)*at < ' ')
            return false;
    return utf8_is_valid(string, strlen(string));
}

static size_t quote_length(const char *string, const char *const *marks)
{
    for (; *marks; marks++)
        if (strncmp(string, *marks, strlen(*marks)) == 0)
            return strlen(*marks);
    return 0;
}

/*
 * Gives 1 if it took quotes off, and 0 if there are none. Editors curl quotes each in their own
 * way, so any double mark closes a double one. Curly quotes may stand within straight ones.
 */
static int unquote(char **string, struct problem *problem)
{
    static const char *const doubles[] = {"\"", "“", "”", "„", "«", "»", NULL};
    static const char *const singles[] = {"'", "‘", "’", NULL};
    const char *const *marks = quote_length(*string, doubles) ? doubles : singles;
    const size_t opening = quote_length(*string, marks);
    if (opening == 0)
        return 0;
    *string += opening;
    for (char *at = *string; *at; at++) {
        const size_t length = quote_length(at, marks);
        if (length > 0 && says_nothing(at + length)) {
            *at = '\0';
            return 1;
        }
        if (length == 1 || (length > 0 && opening > 1))
            return problem_set(problem, "text follows the closing quote; put one pair of quotes "
                                        "around the whole value, of a kind that is not inside it");
    }
    return problem_set(problem, "a quote is opened and not closed");
}

/* Leaves the kind in `line`. Like parse_entry(), it never quotes the line in a problem. */
static int parse_header(char **line, char **name, struct problem *problem)
{
    char *end = *line;
    for (int depth = 1; depth > 0; depth += (*end == '[') - (*end == ']'))
        if (!*++end)
            return problem_set(problem, "the section header lacks its closing ']'");
    if (!says_nothing(end + 1))
        return problem_set(problem, "text follows the section header; give it a line of its own");
    *end = '\0';
    /* Other problems quote a header, and a webhook's URL is a secret. */
    if (strstr(*line, "://"))
        return problem_set(problem, "a URL does not belong in a section header");

    char *at = *line = trim(*line + 1);
    if (*at == '\0')
        return problem_set(problem, "the section header is empty");
    for (; *at && *at != ' '; at++)
        *at = ascii_lower(*at);
    *name = skip_spaces(at);
    *at = '\0';
    return unquote(name, problem);
}

static int note_key_length(void *length, const char *section, const char *key, const char *value)
{
    (void)section;
    *(size_t *)length = key && value ? strlen(key) : 0;
    return 1;
}

/* Leaves the key in `line`. */
static int parse_entry(char *line, char **value, struct problem *problem)
{
    char start[INIH_LINE_MAX + 1];
    size_t key_length = 0;
    snprintf(start, sizeof start, "%.*s", INIH_LINE_MAX, line);
    if (ini_parse_string(start, note_key_length, &key_length) != 0)
        key_length = 0;
    if (key_length == 0 && strchr(line, '=') && strcspn(line, "=:") >= INIH_LINE_MAX)
        return problem_set(problem, "the key must be shorter than %d bytes", INIH_LINE_MAX);
    /* A URL on a line of its own, or its tail, must not be reported as an unknown key. */
    if (key_length == 0 || strcspn(line, "?&") < key_length ||
        ascii_starts_with(line + key_length, "://"))
        return problem_set(problem, "expected \"key = value\" on one line, a [section], or a "
                                    "comment that starts with '#' or ';'");
    *value = skip_spaces(skip_spaces(line + key_length) + 1);
    line[key_length] = '\0';
    const int quoted = unquote(value, problem);
    if (quoted != 0)
        return quoted;

    /* A comment starts after a space, so a URL keeps its '#' and ';'. */
    char *end = *value;
    int words = 0;
    for (; *end && !(strchr("#;", *end) && (end == *value || end[-1] == ' ')); end++)
        words += *end == ' ' && ascii_is_letter(end[-1]);
    /* To cut "Ask us in #gpu-lab" short would lose words without anyone noticing. */
    if (words >= 3 && *end == '#' && ascii_is_letter(end[1]))
        return problem_set(problem, "'#' may start a comment or be part of the value; put a space "
                                    "after it, or quotes around the value");
    *end = '\0';
    trim(*value);
    return 0;
}

static struct settings_section *find_section(const struct settings_file *file, const char *kind,
                                             const char *name)
{
    for (size_t i = 0; i < file->count; i++)
        if (settings_same(file->sections[i].kind, kind) &&
            settings_same(file->sections[i].name, name))
            return &file->sections[i];
    return NULL;
}

static void note_bad_line(struct settings_section *section, int line)
{
    if (section && !section->bad_line)
        section->bad_line = line;
}

/* `header` is NULL for an entry. The lines under a bad header are dropped. */
static void reject_line(struct reader *reader, char *header, const struct problem *problem)
{
    settings_report(reader->file, reader->line, reader->problems, "%s", problem->text);
    if (!header || strchr(header, '=')) /* it may be an entry with a stray '[' */
        note_bad_line(reader->section, reader->line);
    if (!header)
        return;
    reader->section = NULL;

    char *rest;
    const char *kind = strtok_r(header, "[] ", &rest);
    const char *name = kind ? strtok_r(NULL, "[]\"' ", &rest) : NULL;
    if (kind) /* or a header that repeats */
        note_bad_line(find_section(reader->file, kind, name ? name : ""), reader->line);
}

/* Fails only when memory runs out. */
static int read_line(struct reader *reader, char *bytes, size_t length)
{
    const bool has_zero_byte = memchr(bytes, '\0', length) != NULL;
    normalize(bytes, length);
    if (!has_zero_byte && says_nothing(bytes))
        return 0;

    char *left = skip_spaces(bytes); /* a header's kind and name, or an entry's key and value */
    char *right = left;
    const bool is_header = *left == '[';
    struct problem problem;
    int result = has_zero_byte
                     ? problem_set(&problem, "the line holds a zero byte: the file may be damaged")
                 : is_header ? parse_header(&left, &right, &problem)
                             : parse_entry(left, &right, &problem);
    const struct setting *earlier = is_header ? NULL : settings_find(reader->section, left);

    reader->has_seen_header |= is_header;
    if (++reader->statements > STATEMENTS_MAX)
        result =
            problem_set(&problem, "more than %d settings; the rest is ignored", STATEMENTS_MAX);
    else if (result >= 0 && !(is_plain_text(left) && is_plain_text(right)))
        result = problem_set(&problem, "the line holds a control character or bytes that are not "
                                       "UTF-8; save the file as UTF-8 text");
    else if (result >= 0 && earlier)
        result = problem_set(&problem, "\"%s\" is already set on line %d; remove one of the two",
                             text_excerpt(left).text, earlier->line);
    else if (result >= 0 && !reader->has_seen_header)
        result = problem_set(&problem, "\"%s\" needs a [section] header above it",
                             text_excerpt(left).text);
    if (result < 0) {
        reject_line(reader, is_header ? bytes : NULL, &problem);
        return 0;
    }
    if (!is_header)
        return reader->section ? settings_add_entry(reader->section, left, right, reader->line) : 0;
    reader->section = find_section(reader->file, left, right);
    if (!reader->section)
        reader->section = settings_add_section(reader->file, left, right, reader->line);
    return reader->section ? 0 : -1;
}

static int read_lines(struct reader *reader, char *bytes, size_t length)
{
    if (length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0 ||
                        (bytes[0] == '\0') != (bytes[1] == '\0'))) {
        settings_report(reader->file, 1, reader->problems,
                        "the file is saved as UTF-16 (\"Unicode\"); save it as UTF-8");
        return 0;
    }
    for (size_t start = 0, next; start < length && reader->statements <= STATEMENTS_MAX;
         start = next) {
        size_t end = start;
        while (end < length && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        /* LF, CRLF, a lone CR, or the CR CR LF of a file that was converted twice. */
        next = end + (ascii_starts_with(bytes + end, "\r\r\n")
                          ? 3
                          : 1 + ascii_starts_with(bytes + end, "\r\n"));
        reader->line++;
        if (read_line(reader, bytes + start, end - start) < 0)
            return -1;
    }
    return 0;
}

struct settings_file *settings_read(const char *path, struct problem_list *problems)
{
    struct reader reader = {.file = settings_create(path), .problems = problems};
    struct text content = {0};
    struct problem problem;
    struct stat link;
    int result = 0;

    if (!reader.file)
        return NULL;
    if (file_read(path, FILE_MAX, &content, &problem) == 0)
        result = read_lines(&reader, content.data, content.length);
    else if (errno == ENOMEM)
        result = -1;
    else if (errno != ENOENT)
        settings_report(reader.file, 1, problems, "%s", problem.text);
    else if (lstat(path, &link) == 0)
        settings_report(reader.file, 1, problems, "it links to a file that is missing");
    else
        reader.file->missing = true;
    text_free(&content);
    if (result == 0)
        return reader.file;
    settings_destroy(reader.file);
    return NULL;
}
