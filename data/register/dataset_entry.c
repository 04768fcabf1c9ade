#include "data/register/dataset_entry.h"

#include <json-c/json.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "common/utf8.h"
#include "data/base/allocate.h"

#define FORMAT_VERSION 1
#define TEXT_BYTES_MOST 2000

static const struct field {
    const char *key;
    size_t offset;
    enum json_type type;
    bool is_optional;
} fields[] = {
    {"name", offsetof(struct entry, name), json_type_string, false},
    {"dataset_version", offsetof(struct entry, version), json_type_string, true},
    {"source", offsetof(struct entry, source), json_type_string, true},
    {"description", offsetof(struct entry, description), json_type_string, true},
    {"path", offsetof(struct entry, path), json_type_string, false},
    {"host", offsetof(struct entry, host), json_type_string, false},
    {"date", offsetof(struct entry, date), json_type_string, false},
    {"bytes", offsetof(struct entry, bytes), json_type_int, false},
    {"files", offsetof(struct entry, files), json_type_int, false},
    {"fingerprint", offsetof(struct entry, fingerprint), json_type_string, false},
    {"listing", offsetof(struct entry, listing), json_type_string, false},
};

struct entry_file_name entry_file_name(const struct entry *entry)
{
    struct entry_file_name file;

    snprintf(file.text, sizeof(file.text), "%s%s%s.json", name_key_of(entry->name).text,
             entry->version ? "@" : "", name_key_of(entry->version ? entry->version : "").text);
    return file;
}

static int check_text(const char *what, const char *text, size_t most, struct problem *problem)
{
    if (text && strlen(text) > most)
        return problem_set(problem, "the %s is longer than %zu bytes", what, most);
    if (text && !utf8_is_valid(text, strlen(text)))
        return problem_set(problem, "the %s is not UTF-8", what);
    return 0;
}

static int check_name(const char *what, const char *name, struct problem *problem)
{
    if (name && !*name_key_of(name).text)
        return problem_set(problem, "the %s needs a letter or a digit", what);
    if (name && strchr(name, '@'))
        return problem_set(problem, "the %s cannot have an @, which stands before a version", what);
    return check_text(what, name, NAME_BYTES_MOST, problem);
}

int entry_check_words(const struct entry *entry, struct problem *problem)
{
    if (check_name("name", entry->name, problem) < 0 ||
        check_name("version", entry->version, problem) < 0 ||
        check_text("source", entry->source, TEXT_BYTES_MOST, problem) < 0 ||
        check_text("description", entry->description, TEXT_BYTES_MOST, problem) < 0)
        return -1;
    if (entry->source && name_has_password(entry->source))
        return problem_set(problem, "the source holds a password, which everyone could read");
    return 0;
}

/* json-c leaves bytes that are not UTF-8 as they are, so any path comes back whole. */
char *entry_format(const struct entry *entry)
{
    struct json_object *object = allocated(json_object_new_object());
    struct text stored = {0};

    json_object_object_add(object, "version", allocated(json_object_new_int(FORMAT_VERSION)));
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        const void *member = (const char *)entry + field->offset;

        if (field->type == json_type_int)
            json_object_object_add(object, field->key,
                                   allocated(json_object_new_int64(*(const int64_t *)member)));
        else if (*(const char *const *)member)
            json_object_object_add(object, field->key,
                                   allocated(json_object_new_string(*(const char *const *)member)));
    }
    text_printf(&stored, "%s\n",
                json_object_to_json_string_ext(object, JSON_C_TO_STRING_PRETTY |
                                                           JSON_C_TO_STRING_SPACED |
                                                           JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(object);
    return allocated(text_take(&stored));
}

static int read_fields(struct json_object *object, struct entry *entry, struct arena *arena,
                       struct problem *problem)
{
    const int version = json_object_get_int(json_object_object_get(object, "version"));

    if (version > FORMAT_VERSION)
        return problem_set(problem, "a newer conduct wrote it, in version %d", version);
    if (version != FORMAT_VERSION)
        return problem_set(problem, "it has no \"version\": %d", FORMAT_VERSION);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
        struct json_object *value = json_object_object_get(object, field->key);
        void *member = (char *)entry + field->offset;

        if (!value && field->is_optional)
            *(const char **)member = NULL;
        else if (!json_object_is_type(value, field->type))
            return problem_set(problem, "\"%s\" is missing, or is no %s", field->key,
                               field->type == json_type_int ? "whole number" : "string");
        else if (field->type == json_type_int)
            *(int64_t *)member = json_object_get_int64(value);
        else
            *(const char **)member = allocated(arena_string(arena, json_object_get_string(value)));
    }
    if (entry->path[0] != '/' || strlen(entry->path) >= PATH_MAX)
        return problem_set(problem, "\"path\" is no absolute path");
    if (entry->bytes < 0 || entry->files < 0)
        return problem_set(problem, "its size is negative");
    return entry_check_words(entry, problem);
}

int entry_parse(const char *stored, struct entry *entry, struct arena *arena,
                struct problem *problem)
{
    const size_t mark = strlen(UTF8_BYTE_ORDER_MARK);
    enum json_tokener_error error;
    struct json_object *object = json_tokener_parse_verbose(
        stored + (strncmp(stored, UTF8_BYTE_ORDER_MARK, mark) == 0 ? mark : 0), &error);

    if (error != json_tokener_success)
        return problem_set(problem, "it is not JSON: %s", json_tokener_error_desc(error));

    const int result = read_fields(object, entry, arena, problem);
    json_object_put(object);
    return result;
}
