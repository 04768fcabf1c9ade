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
#include "common/settings/settings.h"
#include "common/units.h"
#include "job_submit/engine/po.h"

#define FILE_MOST_BYTES MIB
#define ENGLISH "en"
#define SITE "site"
#define EXTENSION ".po"

struct entry {
    const char *english, *translation;
    size_t order;
};

struct catalog {
    struct entry *entries; /* sorted by `english`, once loaded */
    size_t count, capacity;
    struct catalog_versions *versions; /* while it loads; may be NULL */
    struct arena arena;                /* its `failed` stands for any want of memory */
};

static void add_entry(void *data, const struct text *id, const struct text *translation)
{
    struct catalog *catalog = data;

    if (catalog->count == catalog->capacity) {
        struct entry *grown = realloc(catalog->entries, (2 * catalog->count + 64) * sizeof(*grown));

        if (!grown) {
            catalog->arena.failed = true;
            return;
        }
        catalog->entries = grown;
        catalog->capacity = 2 * catalog->count + 64;
    }
    catalog->entries[catalog->count] =
        (struct entry){arena_string(&catalog->arena, text_string(id)),
                       arena_string(&catalog->arena, text_string(translation)), catalog->count};
    catalog->count++;
}

static void read_entries(struct catalog *catalog, const char *path, const char *content,
                         struct problem_list *problems)
{
    char *copy = strdup(content); /* for the reader to cut up */

    if (!copy || (*copy && po_read(path, copy, add_entry, catalog, problems) < 0))
        catalog->arena.failed = true;
    free(copy);
}

static void use_last_good(struct catalog *catalog, const struct source *file)
{
    read_entries(catalog, file->name, file->content.start, NULL);
    sources_add(catalog->versions->good, file->name, file->content);
    catalog->versions->stale_count++;
}

/* Called once the file's own entries are in. They are added again, since the later ones win. */
static void keep_good_version(struct catalog *catalog, const char *path, const char *content,
                              bool has_mistake, struct problem_list *problems)
{
    char name[sizeof(MESSAGE_FOLDER "/") + NAME_MAX];

    (void)snprintf(name, sizeof(name), MESSAGE_FOLDER "%s", strrchr(path, '/'));
    const struct source *last_good = sources_find(catalog->versions->last_good, name);

    if (!has_mistake) {
        sources_add(catalog->versions->good, name, slice_of(content));
    } else if (last_good) {
        problem_list_add(problems, "%s: its last good version fills in what does not load", path);
        use_last_good(catalog, last_good);
        read_entries(catalog, path, content, NULL);
    }
}

/* A file that does not exist is no problem. */
static void load_file(struct catalog *catalog, const char *folder, const char *name,
                      struct problem_list *problems)
{
    const size_t problems_before = problems ? problem_list_total(problems) : 0;
    const char *path = arena_printf(&catalog->arena, "%s/%s" EXTENSION, folder, name);
    struct text content = {0};
    struct problem problem;
    bool exists = true;

    if (!path)
        return;
    if (file_read(path, FILE_MOST_BYTES, &content, &problem) < 0) {
        exists = errno != ENOENT;
        if (content.failed || errno == ENOMEM)
            catalog->arena.failed = true;
        else if (exists)
            problem_list_add(problems, "%s", problem.text);
    } else if (strlen(text_string(&content)) < content.length) {
        problem_list_add(problems, "%s:1: this is not text; save it as UTF-8", path);
        text_reset(&content);
    }
    read_entries(catalog, path, text_string(&content), problems);
    if (catalog->versions && exists && !catalog->arena.failed)
        keep_good_version(catalog, path, text_string(&content),
                          problems && problem_list_total(problems) > problems_before, problems);
    text_free(&content);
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
        catalog->arena.failed = true;
    else
        problem_list_add(problems, "%s", text_string(&message));
    text_free(&message);
}

/* pt_BR goes over pt, so that a regional file needs only what differs. */
static void load_folder(struct catalog *catalog, const char *folder, const char *language,
                        struct problem_list *problems)
{
    struct languages languages = {0};
    char base[NAME_MAX + 1] = "";
    const size_t length = strcspn(language, "_-");

    if (length < sizeof(base))
        memcpy(base, language, length);
    languages.count = scandir(folder, &languages.files, is_language_file, alphasort);
    if (languages.count < 0 && errno == ENOMEM)
        catalog->arena.failed = true;
    for (int i = 0; i < languages.count; i++)
        *strchrnul(languages.files[i]->d_name, '.') = '\0';

    const char *general = find_language(&languages, base);
    const char *regional = find_language(&languages, language);
    if (general)
        load_file(catalog, folder, general, problems);
    if (regional && regional != general)
        load_file(catalog, folder, regional, problems);
    if (!general && !regional && strcasecmp(base, ENGLISH) != 0)
        report_language(catalog, &languages, folder, language, problems);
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
    for (size_t i = 0; i < catalog->count; i++)
        if (i + 1 == catalog->count || strcmp(entries[i].english, entries[i + 1].english) != 0)
            entries[kept++] = entries[i];
    catalog->count = kept;
}

struct catalog *catalog_load(const char *folder, const char *language,
                             struct problem_list *problems)
{
    return catalog_reload(folder, language, NULL, problems);
}

struct catalog *catalog_reload(const char *folder, const char *language,
                               struct catalog_versions *versions, struct problem_list *problems)
{
    struct catalog *catalog = calloc(1, sizeof(*catalog));

    if (!catalog)
        return NULL;
    catalog->versions = versions;
    if (versions && versions->lacks_folder && versions->last_good) {
        for (const struct source *file = versions->last_good->files; file; file = file->next)
            if (ascii_starts_with(file->name, MESSAGE_FOLDER "/"))
                use_last_good(catalog, file);
    } else {
        load_folder(catalog, folder, language && *language ? language : ENGLISH, problems);
    }
    catalog->versions = NULL;
    if (catalog->arena.failed) {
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
    arena_free(&catalog->arena);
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
