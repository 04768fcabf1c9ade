/*
 * INI files as people type them: CRLF, a byte-order mark, indentation, any letter case, quotes,
 * comments after values, long lines. Every problem starts with "FILE:LINE: ".
 *
 * An entry is `key = value` or `key: value`, on one line. A comment starts with '#' or ';', at the
 * start of a line or after a space, outside quotes. Quotes may be curly, and have no escapes.
 */
#ifndef COMMON_SETTINGS_SETTINGS_H
#define COMMON_SETTINGS_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/problem.h"

struct setting {
    char *key;   /* as typed: compare with settings_same() */
    char *value; /* without quotes or comment */
    int line;
};

/* [disk root] has the kind "disk" and the name "root". A header that repeats adds to the first. */
struct settings_section {
    char *kind; /* in lower case */
    char *name; /* "" if there is none */
    int line;
    int bad_line; /* one that was meant for it and is not among the entries, or 0 */
    struct setting *entries;
    size_t count;
};

struct settings_file {
    char *path;
    bool missing; /* there is no such file, which is no problem: every key has a default */
    struct settings_section *sections;
    size_t count;
};

/*
 * Keeps every line that makes sense and reports the others, a key given twice among them. What is
 * not a readable regular file is reported and reads as empty. NULL only when memory ran out.
 * No problem quotes a line that it could not parse: it may hold a secret.
 */
struct settings_file *settings_read(const char *path, struct problem_list *problems);
struct settings_file *settings_copy(const struct settings_file *file);
void settings_destroy(struct settings_file *file);

/* To build a file in memory. Strings are copied. A new section moves those before it. */
struct settings_file *settings_create(const char *path);
struct settings_section *settings_add_section(struct settings_file *file, const char *kind,
                                              const char *name, int line);
int settings_add_entry(struct settings_section *section, const char *key, const char *value,
                       int line);

/* Equal but for letter case, and for '-' against '_'. */
bool settings_same(const char *a, const char *b);

/* The section of that kind that has no name, or NULL. */
const struct settings_section *settings_section(const struct settings_file *file, const char *kind);

/* `section` may be NULL. */
const struct setting *settings_find(const struct settings_section *section, const char *key);

/* Adds a problem that starts with "FILE:LINE: ". */
void settings_report(const struct settings_file *file, int line, struct problem_list *problems,
                     const char *format, ...) PRINTF_LIKE(4);

/* The one of `known` that `word` may be a typo of, or NULL. */
const char *settings_nearest(const char *word, const char *const *known, size_t known_count);

/* Reports that `word` is no known `noun` ("key", "section"), and the nearest of `known`. */
void settings_report_unknown(const struct settings_file *file, int line, const char *noun,
                             const char *word, const char *const *known, size_t known_count,
                             struct problem_list *problems);

enum setting_type {
    SETTING_BOOL,     /* bool */
    SETTING_INTEGER,  /* int64_t */
    SETTING_SIZE,     /* int64_t, bytes */
    SETTING_DURATION, /* int64_t, milliseconds */
    SETTING_CHOICE,   /* an enum or int: the index in `choices` */
    SETTING_TEXT,     /* const char *, which lives as long as the file */
    SETTING_PATH,     /* char[PATH_MAX]; a relative path starts at the file's folder */
    SETTING_CUSTOM,   /* whatever `parse` stores */
};

struct setting_spec {
    const char *key;
    enum setting_type type;
    size_t offset;              /* of the member in the target */
    int64_t least, most;        /* for numbers; most = 0 sets no upper bound */
    const char *const *choices; /* ends with NULL */
    int (*parse)(const char *value, void *member, struct problem *problem);
};

/* Stores one entry in `target`. A bad value is reported, leaves the member alone and gives -1. */
int settings_bind_one(const struct settings_file *file, const struct setting *entry,
                      const struct setting_spec *spec, void *target, struct problem_list *problems);

/* Stores a section, which may be NULL, over the defaults in `target`. Reports unknown keys. */
void settings_bind(const struct settings_file *file, const struct settings_section *section,
                   const struct setting_spec *specs, size_t spec_count, void *target,
                   struct problem_list *problems);

/* Writes `path` into `resolved`, of PATH_MAX bytes, as seen from the file's folder. */
int settings_resolve_path(const struct settings_file *file, const char *path, char *resolved,
                          struct problem *problem);

#endif
