/*
 * The stored form:
 *
 *     {"version": 1,
 *      "settings": [[KIND, NAME, LINE, BAD_LINE, [[KEY, VALUE, LINE], ...]], ...],
 *      "files": [[NAME, CONTENT], ...]}
 */
#include "job_submit/engine/rulebook_sources.h"

#include <errno.h>
#include <json-c/json.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/units.h"

#define VERSION 1
#define STORED_MOST_BYTES (256 * MIB)

void sources_add(struct sources *sources, const char *name, struct slice content)
{
    struct source *file = arena_array(&sources->arena, 1, sizeof(*file));
    const char *own_name = arena_string(&sources->arena, name);
    const char *own_content = arena_slice(&sources->arena, content);
    struct source **end = &sources->files;

    if (!file || !own_name || !own_content)
        return;
    *file = (struct source){own_name, {own_content, content.length}, NULL};
    while (*end)
        end = &(*end)->next;
    *end = file;
}

void sources_add_policy(struct sources *sources, const struct source *file)
{
    do
        sources_add(sources, file->name, file->content);
    while ((file = file->next) && ascii_starts_with(file->name, MODULE_FOLDER "/"));
}

const struct source *sources_find(const struct sources *sources, const char *name)
{
    for (const struct source *file = sources ? sources->files : NULL; file; file = file->next)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

void sources_free(struct sources *sources)
{
    settings_destroy(sources->settings);
    arena_free(&sources->arena);
    *sources = (struct sources){0};
}

/* Takes over both. NULL if memory ran out, here or for either of them. */
static json_object *appended(json_object *array, json_object *item)
{
    if (array && item && json_object_array_add(array, item) == 0)
        return array;
    json_object_put(item);
    json_object_put(array);
    return NULL;
}

static json_object *array_of(json_object *const *items, size_t count)
{
    json_object *array = json_object_new_array();

    for (size_t i = 0; i < count; i++)
        array = appended(array, items[i]);
    return array;
}

static json_object *section_to_json(const struct settings_section *section)
{
    json_object *entries = json_object_new_array();

    for (size_t i = 0; i < section->count; i++) {
        const struct setting *entry = &section->entries[i];
        json_object *const parts[] = {json_object_new_string(entry->key),
                                      json_object_new_string(entry->value),
                                      json_object_new_int(entry->line)};

        entries = appended(entries, array_of(parts, COUNT_OF(parts)));
    }
    json_object *const parts[] = {
        json_object_new_string(section->kind), json_object_new_string(section->name),
        json_object_new_int(section->line), json_object_new_int(section->bad_line), entries};
    return array_of(parts, COUNT_OF(parts));
}

/* json-c keeps every byte of a string, also of a policy that is not UTF-8. */
static void write_stored(const struct sources *sources, struct text *stored)
{
    json_object *settings = json_object_new_array();
    json_object *files = json_object_new_array();

    for (size_t i = 0; i < sources->settings->count; i++)
        settings = appended(settings, section_to_json(&sources->settings->sections[i]));
    for (const struct source *file = sources->files; file; file = file->next) {
        json_object *const parts[] = {
            json_object_new_string(file->name),
            json_object_new_string_len(file->content.start, (int)file->content.length)};

        files = appended(files, array_of(parts, COUNT_OF(parts)));
    }
    const char *settings_text = settings ? json_object_to_json_string(settings) : NULL;
    const char *files_text = files ? json_object_to_json_string(files) : NULL;

    if (settings_text && files_text)
        text_printf(stored, "{\"version\": %d,\n\"settings\": %s,\n\"files\": %s}\n", VERSION,
                    settings_text, files_text);
    else
        stored->failed = true;
    json_object_put(settings);
    json_object_put(files);
}

static bool is_private(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !(status.st_mode & S_IROTH);
}

static bool has_secret(const struct sources *sources, const char *policy_dir)
{
    char path[PATH_MAX];

    for (const struct source *file = sources->files; file; file = file->next)
        if (snprintf(path, sizeof(path), "%s/%s", policy_dir, file->name) >= PATH_MAX ||
            is_private(path))
            return true;
    return is_private(policy_dir) || is_private(sources->settings->path) ||
           settings_find(settings_section(sources->settings, "notify"), "url");
}

int sources_save(const struct sources *sources, const char *policy_dir, const char *state_dir,
                 struct problem *problem)
{
    char path[PATH_MAX + sizeof(SOURCES_FILE)];
    struct text stored = {0};

    (void)snprintf(path, sizeof(path), "%s/" SOURCES_FILE, state_dir);
    write_stored(sources, &stored);
    const int result = stored.failed
                           ? problem_set(problem, "out of memory for %s", path)
                           : file_replace(path, stored.data, stored.length,
                                          has_secret(sources, policy_dir) ? 0600 : 0644, problem);
    text_free(&stored);
    return result;
}

/* Whether it is an array whose items have these types: 's'tring, 'i'nteger or 'a'rray. */
static bool has_shape(const json_object *array, const char *shape)
{
    if (!json_object_is_type(array, json_type_array) ||
        json_object_array_length(array) != strlen(shape))
        return false;
    for (size_t i = 0; shape[i]; i++) {
        const json_type type = shape[i] == 's'   ? json_type_string
                               : shape[i] == 'i' ? json_type_int
                                                 : json_type_array;

        if (!json_object_is_type(json_object_array_get_idx(array, i), type))
            return false;
    }
    return true;
}

static const char *string_at(const json_object *array, size_t index)
{
    return json_object_get_string(json_object_array_get_idx(array, index));
}

static int integer_at(const json_object *array, size_t index)
{
    return json_object_get_int(json_object_array_get_idx(array, index));
}

static bool read_section(struct sources *sources, const json_object *stored)
{
    struct settings_section *section =
        has_shape(stored, "ssiia")
            ? settings_add_section(sources->settings, string_at(stored, 0), string_at(stored, 1),
                                   integer_at(stored, 2))
            : NULL;

    if (!section)
        return false;
    section->bad_line = integer_at(stored, 3);

    const json_object *entries = json_object_array_get_idx(stored, 4);
    for (size_t i = 0; i < json_object_array_length(entries); i++) {
        const json_object *entry = json_object_array_get_idx(entries, i);

        if (!has_shape(entry, "ssi") ||
            settings_add_entry(section, string_at(entry, 0), string_at(entry, 1),
                               integer_at(entry, 2)) < 0)
            return false;
    }
    return true;
}

static bool read_file(struct sources *sources, const json_object *stored)
{
    if (!has_shape(stored, "ss"))
        return false;
    const size_t length = (size_t)json_object_get_string_len(json_object_array_get_idx(stored, 1));
    sources_add(sources, string_at(stored, 0), (struct slice){string_at(stored, 1), length});
    return !sources->arena.failed;
}

static bool read_each(struct sources *sources, const json_object *array,
                      bool (*read_item)(struct sources *sources, const json_object *item))
{
    bool is_sound = json_object_is_type(array, json_type_array);

    for (size_t i = 0; is_sound && i < json_object_array_length(array); i++)
        is_sound = read_item(sources, json_object_array_get_idx(array, i));
    return is_sound;
}

int sources_parse(struct sources *sources, const char *stored, const char *config_path)
{
    json_object *root = json_tokener_parse(stored);
    const bool is_sound =
        json_object_get_int(json_object_object_get(root, "version")) == VERSION &&
        (sources->settings = settings_create(config_path)) &&
        read_each(sources, json_object_object_get(root, "settings"), read_section) &&
        read_each(sources, json_object_object_get(root, "files"), read_file);

    json_object_put(root);
    if (!is_sound)
        sources_free(sources);
    return is_sound ? 0 : -1;
}

int sources_load(struct sources *sources, const char *state_dir, const char *config_path,
                 struct problem *problem)
{
    char path[PATH_MAX + sizeof(SOURCES_FILE)];
    struct text stored = {0};

    (void)snprintf(path, sizeof(path), "%s/" SOURCES_FILE, state_dir);
    int result = file_read(path, STORED_MOST_BYTES, &stored, problem);
    int error = errno;

    if (result == 0 && sources_parse(sources, text_string(&stored), config_path) < 0) {
        result = problem_set(problem, "%s is damaged, or from a newer version", path);
        error = EINVAL;
    }
    text_free(&stored);
    errno = error;
    return result;
}
