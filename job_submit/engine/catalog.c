#include "job_submit/engine/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/settings.h"
#include "common/text.h"
#include "job_submit/facts/slice.h"

#define LARGEST_FILE ((size_t)1024 * 1024)
#define LONGEST_SENTENCE 4096
#define ENGLISH "en"
#define SITE "site"
#define EXTENSION ".po"

struct entry {
    char *english; /* owns `translation` too, which follows it */
    const char *translation;
    size_t order;
};

struct catalog {
    struct entry *entries; /* sorted by `english`, once loaded */
    size_t count, capacity;
    bool failed; /* memory ran out */
};

/* The parts of an entry, in the order in which they come. */
enum part {
    PART_NONE,
    PART_CONTEXT,
    PART_ID,
    PART_TRANSLATION
};

struct reader {
    struct catalog *catalog;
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

static bool grow(struct catalog *catalog)
{
    const size_t capacity = catalog->capacity ? 2 * catalog->capacity : 64;
    struct entry *entries = realloc(catalog->entries, capacity * sizeof(*entries));

    if (!entries)
        return false;
    catalog->entries = entries;
    catalog->capacity = capacity;
    return true;
}

static void add_entry(struct catalog *catalog, const struct text *id,
                      const struct text *translation)
{
    const bool has_room = catalog->count < catalog->capacity || grow(catalog);
    char *english = has_room ? malloc(id->length + translation->length + 2) : NULL;

    if (!english) {
        catalog->failed = true;
        return;
    }
    memcpy(english, text_string(id), id->length + 1);
    memcpy(english + id->length + 1, text_string(translation), translation->length + 1);
    catalog->entries[catalog->count] =
        (struct entry){english, english + id->length + 1, catalog->count};
    catalog->count++;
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
        add_entry(reader->catalog, &reader->id, &reader->translation);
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
        reader->catalog->failed = true;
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

static void read_content(struct reader *reader, char *content)
{
    if (strncmp(content, "\ufeff", 3) == 0)
        content += 3;
    for (reader->line = 1; content; reader->line++)
        read_line(reader, strsep(&content, "\n"));
    finish_entry(reader);
    text_free(&reader->id);
    text_free(&reader->translation);
}

/* A file that does not exist is no problem. */
static void load_file(struct catalog *catalog, const char *folder, const char *name,
                      struct problem_list *problems)
{
    struct text path = {0};
    struct text content = {0};
    struct problem problem;

    text_printf(&path, "%s/%s" EXTENSION, folder, name);

    struct reader reader = {.catalog = catalog, .problems = problems, .path = text_string(&path)};

    if (path.failed) {
        catalog->failed = true;
    } else if (file_read(reader.path, LARGEST_FILE, &content, &problem) < 0) {
        if (content.failed || errno == ENOMEM)
            catalog->failed = true;
        else if (errno != ENOENT)
            problem_list_add(problems, "%s", problem.text);
    } else if (strlen(text_string(&content)) < content.length) {
        problem_list_add(problems, "%s:1: this is not text; save it as UTF-8", reader.path);
    } else if (content.length > 0) {
        read_content(&reader, content.data);
    }
    text_free(&content);
    text_free(&path);
}

static int is_language_file(const struct dirent *file)
{
    const char *dot = strchr(file->d_name, '.');

    return dot && dot > file->d_name && strcmp(dot, EXTENSION) == 0 &&
           strcmp(file->d_name, SITE EXTENSION) != 0;
}

/* What a folder has files for. Only these names reach a path, never the one that was asked for. */
struct languages {
    struct dirent **files; /* their names have lost the extension */
    int count;
};

static const char *find_language(const struct languages *languages, const char *language)
{
    for (int i = 0; i < languages->count; i++)
        if (settings_same(languages->files[i]->d_name, language))
            return languages->files[i]->d_name;
    return NULL;
}

static void report_language(struct catalog *catalog, const struct languages *languages,
                            const char *folder, const char *language, struct problem_list *problems)
{
    struct text message = {0};

    text_add(&message, "there is no translation for the language \"");
    text_add_printable(&message, language, strlen(language), 40);
    text_printf(&message, "\" in %s; choose from " ENGLISH, folder);
    for (int i = 0; i < languages->count; i++)
        if (strcmp(languages->files[i]->d_name, ENGLISH) != 0)
            text_printf(&message, ", %s", languages->files[i]->d_name);
    if (message.failed)
        catalog->failed = true;
    else
        problem_list_add(problems, "%s", text_string(&message));
    text_free(&message);
}

/* pt_BR goes over pt, so that a regional file needs only what differs. */
static void load_language(struct catalog *catalog, const struct languages *languages,
                          const char *folder, const char *language, struct problem_list *problems)
{
    char base[NAME_MAX + 1] = "";
    const size_t length = strcspn(language, "_-");

    if (length < sizeof(base))
        memcpy(base, language, length);

    const char *general = find_language(languages, base);
    const char *regional = find_language(languages, language);

    if (general)
        load_file(catalog, folder, general, problems);
    if (regional && regional != general)
        load_file(catalog, folder, regional, problems);
    if (!general && !regional && strcasecmp(base, ENGLISH) != 0)
        report_language(catalog, languages, folder, language, problems);
}

static void load_folder(struct catalog *catalog, const char *folder, const char *language,
                        struct problem_list *problems)
{
    struct languages languages = {0};

    languages.count = scandir(folder, &languages.files, is_language_file, alphasort);
    if (languages.count < 0 && errno == ENOMEM)
        catalog->failed = true;
    for (int i = 0; i < languages.count; i++)
        *strchrnul(languages.files[i]->d_name, '.') = '\0';
    load_language(catalog, &languages, folder, language, problems);
    load_file(catalog, folder, SITE, problems);
    for (int i = 0; i < languages.count; i++)
        free(languages.files[i]);
    free(languages.files);
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    const int difference = strcmp(a->english, b->english);

    return difference ? difference : (a->order > b->order) - (a->order < b->order);
}

/* Of the entries for one sentence, the one that was read last stays. */
static void sort_entries(struct catalog *catalog)
{
    struct entry *entries = catalog->entries;
    size_t kept = 0;

    if (catalog->count > 0)
        qsort(entries, catalog->count, sizeof(*entries), compare_entries);
    for (size_t i = 0; i < catalog->count; i++) {
        if (i + 1 < catalog->count && strcmp(entries[i].english, entries[i + 1].english) == 0)
            free(entries[i].english);
        else
            entries[kept++] = entries[i];
    }
    catalog->count = kept;
}

struct catalog *catalog_load(const char *folder, const char *language,
                             struct problem_list *problems)
{
    struct catalog *catalog = calloc(1, sizeof(*catalog));

    if (!catalog)
        return NULL;
    load_folder(catalog, folder, language && *language ? language : ENGLISH, problems);
    if (catalog->failed) {
        catalog_destroy(catalog);
        return NULL;
    }
    sort_entries(catalog);
    return catalog;
}

void catalog_destroy(struct catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->count; i++)
        free(catalog->entries[i].english);
    free(catalog->entries);
    free(catalog);
}

static int compare_sentence(const void *english, const void *entry)
{
    return strcmp(english, ((const struct entry *)entry)->english);
}

const char *catalog_translate(const struct catalog *catalog, const char *english)
{
    if (!catalog || catalog->count == 0)
        return english;

    const struct entry *entry =
        bsearch(english, catalog->entries, catalog->count, sizeof(*entry), compare_sentence);

    return entry ? entry->translation : english;
}
