/* From a file's bytes to its sections and entries. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/settings/settings.h"
#include "common/settings/settings_line.h"
#include "common/text.h"
#include "common/units.h"

#define FILE_MAX MIB

/* Each is compared with those before it, which must not keep a controller busy. */
#define STATEMENTS_MAX 5000

struct reader {
    struct settings_file *file;
    struct problem_list *problems;
    int line;
    int statements;
    struct settings_section *section; /* NULL before the first header, and after a malformed one */
    bool has_seen_header;
};

static struct settings_section *find_section(const struct settings_file *file, const char *kind,
                                             const char *name)
{
    for (size_t i = 0; i < file->count; i++)
        if (settings_same(file->sections[i].kind, kind) &&
            settings_same(file->sections[i].name, name))
            return &file->sections[i];
    return NULL;
}

static int read_header(struct reader *reader, const char *kind, const char *name)
{
    reader->section = find_section(reader->file, kind, name);
    if (!reader->section)
        reader->section = settings_add_section(reader->file, kind, name, reader->line);
    return reader->section ? 0 : -1;
}

static void note_bad_line(struct settings_section *section, int line)
{
    if (section && !section->bad_line)
        section->bad_line = line;
}

/* What follows it is dropped. It may be an entry with a stray '[', or a header that repeats. */
static void note_bad_header(struct reader *reader, char *header)
{
    if (strchr(header, '='))
        note_bad_line(reader->section, reader->line);
    reader->section = NULL;

    char *rest;
    const char *kind = strtok_r(header, "[] ", &rest);
    const char *name = kind ? strtok_r(NULL, "[]\"' ", &rest) : NULL;
    if (kind)
        note_bad_line(find_section(reader->file, kind, name ? name : ""), reader->line);
}

static int read_entry(struct reader *reader, const char *key, const char *value)
{
    const struct setting *earlier = settings_find(reader->section, key);
    if (earlier) {
        settings_report(reader->file, reader->line, reader->problems,
                        "\"%s\" is already set on line %d; remove one of the two",
                        text_excerpt(key).text, earlier->line);
        note_bad_line(reader->section, reader->line);
    } else if (!reader->has_seen_header) {
        settings_report(reader->file, reader->line, reader->problems,
                        "\"%s\" needs a [section] header above it", text_excerpt(key).text);
    } else if (reader->section) {
        return settings_add_entry(reader->section, key, value, reader->line);
    }
    return 0;
}

/* Like the others here, fails only when memory runs out. */
static int read_line(struct reader *reader, char *bytes, size_t length)
{
    struct settings_line line;
    struct problem problem;
    int result = settings_line_parse(bytes, length, &line, &problem);
    if (line.kind == SETTINGS_LINE_BLANK)
        return 0;
    reader->has_seen_header |= line.kind == SETTINGS_LINE_HEADER;
    if (++reader->statements > STATEMENTS_MAX)
        result =
            problem_set(&problem, "more than %d settings; the rest is ignored", STATEMENTS_MAX);
    if (result < 0) {
        settings_report(reader->file, reader->line, reader->problems, "%s", problem.text);
        if (line.kind == SETTINGS_LINE_HEADER)
            note_bad_header(reader, bytes);
        else
            note_bad_line(reader->section, reader->line);
        return 0;
    }
    return (line.kind == SETTINGS_LINE_HEADER ? read_header : read_entry)(reader, line.left,
                                                                          line.right);
}

/* LF, CRLF, a lone CR, or the CR CR LF of a file that was converted twice. */
static size_t line_end_length(const char *end)
{
    return strncmp(end, "\r\r\n", 3) == 0 ? 3 : strncmp(end, "\r\n", 2) == 0 ? 2 : 1;
}

static int read_lines(struct reader *reader, struct text *content)
{
    for (size_t start = 0; start < content->length && reader->statements <= STATEMENTS_MAX;) {
        size_t end = start;
        while (end < content->length && content->data[end] != '\n' && content->data[end] != '\r')
            end++;
        size_t next = end + line_end_length(content->data + end);
        reader->line++;
        if (read_line(reader, content->data + start, end - start) < 0)
            return -1;
        start = next;
    }
    return 0;
}

static bool is_utf16(const struct text *content)
{
    const char *start = content->data;
    return content->length >= 2 &&
           (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0 ||
            (start[0] == '\0') != (start[1] == '\0'));
}

static int read_content(struct reader *reader, struct text *content)
{
    if (!is_utf16(content))
        return read_lines(reader, content);
    settings_report(reader->file, 1, reader->problems,
                    "the file is saved as UTF-16 (\"Unicode\"); save it as UTF-8");
    return 0;
}

static int read_file(struct reader *reader, struct text *content)
{
    const char *path = reader->file->path;
    struct problem problem;
    struct stat link;
    if (file_read(path, FILE_MAX, content, &problem) == 0)
        return read_content(reader, content);
    if (errno == ENOMEM)
        return -1;
    if (errno != ENOENT)
        settings_report(reader->file, 1, reader->problems, "%s", problem.text);
    else if (lstat(path, &link) == 0)
        settings_report(reader->file, 1, reader->problems, "it links to a file that is missing");
    else
        reader->file->missing = true;
    return 0;
}

struct settings_file *settings_read(const char *path, struct problem_list *problems)
{
    struct reader reader = {.file = settings_create(path), .problems = problems};
    if (!reader.file)
        return NULL;
    struct text content = {0};
    int result = read_file(&reader, &content);
    text_free(&content);
    if (result < 0) {
        settings_destroy(reader.file);
        return NULL;
    }
    return reader.file;
}
