#include "common/settings/settings.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/ascii.h"
#include "common/text.h"

/* Longer words get no suggestion. */
#define WORD_MAX 64

struct settings_file *settings_create(const char *path)
{
    struct settings_file *file = calloc(1, sizeof *file);
    if (file && (file->path = strdup(path)))
        return file;
    free(file);
    return NULL;
}

struct settings_section *settings_add_section(struct settings_file *file, const char *kind,
                                              const char *name, int line)
{
    struct settings_section *sections =
        realloc(file->sections, (file->count + 1) * sizeof *sections);
    if (!sections)
        return NULL;
    file->sections = sections;

    struct settings_section section = {.kind = strdup(kind), .name = strdup(name), .line = line};
    if (!section.kind || !section.name) {
        free(section.kind);
        free(section.name);
        return NULL;
    }
    sections[file->count] = section;
    return &sections[file->count++];
}

int settings_add_entry(struct settings_section *section, const char *key, const char *value,
                       int line)
{
    struct setting *entries = realloc(section->entries, (section->count + 1) * sizeof *entries);
    if (!entries)
        return -1;
    section->entries = entries;

    struct setting entry = {.key = strdup(key), .value = strdup(value), .line = line};
    if (!entry.key || !entry.value) {
        free(entry.key);
        free(entry.value);
        return -1;
    }
    entries[section->count++] = entry;
    return 0;
}

struct settings_file *settings_copy(const struct settings_file *file)
{
    struct settings_file *copy = settings_create(file->path);
    if (!copy)
        return NULL;
    copy->missing = file->missing;
    for (size_t i = 0; i < file->count; i++) {
        const struct settings_section *from = &file->sections[i];
        struct settings_section *to =
            settings_add_section(copy, from->kind, from->name, from->line);
        for (size_t j = 0; to && j < from->count; j++)
            if (settings_add_entry(to, from->entries[j].key, from->entries[j].value,
                                   from->entries[j].line) < 0)
                to = NULL;
        if (!to) {
            settings_destroy(copy);
            return NULL;
        }
        to->bad_line = from->bad_line;
    }
    return copy;
}

void settings_destroy(struct settings_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->count; i++) {
        struct settings_section *section = &file->sections[i];
        for (size_t j = 0; j < section->count; j++) {
            free(section->entries[j].key);
            free(section->entries[j].value);
        }
        free(section->entries);
        free(section->kind);
        free(section->name);
    }
    free(file->sections);
    free(file->path);
    free(file);
}

static char fold(char c)
{
    return ascii_lower(c == '-' ? '_' : c);
}

bool settings_same(const char *a, const char *b)
{
    for (; fold(*a) == fold(*b); a++, b++)
        if (*a == '\0')
            return true;
    return false;
}

const struct settings_section *settings_section(const struct settings_file *file, const char *kind)
{
    for (size_t i = 0; i < file->count; i++)
        if (file->sections[i].name[0] == '\0' && settings_same(file->sections[i].kind, kind))
            return &file->sections[i];
    return NULL;
}

const struct setting *settings_find(const struct settings_section *section, const char *key)
{
    for (size_t i = 0; section && i < section->count; i++)
        if (settings_same(section->entries[i].key, key))
            return &section->entries[i];
    return NULL;
}

void settings_report(const struct settings_file *file, int line, struct problem_list *problems,
                     const char *format, ...)
{
    char cause[sizeof(struct problem)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    problem_list_add(problems, "%s:%d: %s", file->path, line, cause);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* How many typos (a letter too many, too few, wrong, or two swapped) lie between. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strlen(a);
    size_t b_length = strlen(b);
    if (a_length > WORD_MAX || b_length > WORD_MAX)
        return SIZE_MAX;

    unsigned char cost[WORD_MAX + 1][WORD_MAX + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
                fold(a[i - 2]) == fold(b[j - 1]))
                best = smaller(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

const char *settings_nearest(const char *word, const char *const *known, size_t known_count)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < known_count; i++) {
        size_t distance = edit_distance(word, known[i]);
        bool is_part = smaller(strlen(word), strlen(known[i])) >= 3 &&
                       (strcasestr(word, known[i]) || strcasestr(known[i], word));
        if (distance < least && (distance <= (strlen(known[i]) + 1) / 3 || is_part)) {
            nearest = known[i];
            least = distance;
        }
    }
    return nearest;
}

void settings_report_unknown(const struct settings_file *file, int line, const char *noun,
                             const char *word, const char *const *known, size_t known_count,
                             struct problem_list *problems)
{
    struct text hint = {0};
    const char *nearest = settings_nearest(word, known, known_count);
    if (nearest)
        text_printf(&hint, "; did you mean \"%s\"?", nearest);
    for (size_t i = 0; !nearest && i < known_count; i++)
        text_printf(&hint, "%s%s", i == 0 ? "; known here: " : ", ", known[i]);
    settings_report(file, line, problems, "unknown %s \"%s\"%s", noun, text_excerpt(word).text,
                    hint.failed ? "" : text_string(&hint));
    text_free(&hint);
}

int settings_resolve_path(const struct settings_file *file, const char *path, char *resolved,
                          struct problem *problem)
{
    if (path[0] == '\0')
        return problem_set(problem, "the path is empty");
    if (path[0] == '~' || path[0] == '$')
        return problem_set(problem, "'%c' is not expanded here; write the path in full", path[0]);

    const char *slash = strrchr(file->path, '/');
    size_t folder_length = slash && path[0] != '/' ? (size_t)(slash - file->path) + 1 : 0;
    size_t size = strlen(path) + 1;
    if (folder_length + size > PATH_MAX)
        return problem_set(problem, "the path is longer than %d bytes", PATH_MAX - 1);
    memmove(resolved + folder_length, path, size);
    memcpy(resolved, file->path, folder_length);
    return 0;
}
