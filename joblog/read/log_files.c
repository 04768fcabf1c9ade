#include "joblog/read/log_files.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "joblog/log_line.h"

/* logrotate adds a number, or with dateext a date. An admin's "decisions.jsonl.bak" is a copy. */
#define ROTATED LOG_NAME "[.-][0-9]*"

struct log_file {
    const char *path;
    time_t written;
};

static int is_log(const struct dirent *entry)
{
    return strcmp(entry->d_name, LOG_NAME) == 0 || fnmatch(ROTATED, entry->d_name, 0) == 0;
}

/* Of two that were written in the same second, the one with the higher number is older. */
static int by_age(const void *first, const void *second)
{
    const struct log_file *a = first;
    const struct log_file *b = second;

    if (a->written != b->written)
        return a->written < b->written ? -1 : 1;
    return strverscmp(b->path, a->path);
}

const char *const *log_files_list(const char *state_dir, time_t since, struct arena *arena)
{
    struct dirent **entries = NULL;
    const int found = scandir(state_dir, &entries, is_log, NULL);
    const size_t count = found > 0 ? (size_t)found : 1;
    struct log_file *files = arena_array(arena, count, sizeof(*files));
    const char **paths = arena_array(arena, count + 1, sizeof(*paths));
    struct stat status;

    for (size_t i = 0; files && i < count; i++) {
        const char *path =
            arena_printf(arena, "%s/%s", state_dir, found > 0 ? entries[i]->d_name : LOG_NAME);

        /* A file that cannot be looked at counts as new, so that its reader says what is wrong. */
        files[i] = (struct log_file){path, path && stat(path, &status) == 0 ? status.st_mtime
                                                                            : time(NULL)};
    }
    for (int i = 0; i < found; i++)
        free(entries[i]);
    free(entries);
    if (!files || arena->failed)
        return NULL;
    qsort(files, count, sizeof(*files), by_age);
    for (size_t i = 0, kept = 0; i < count; i++)
        if (files[i].written >= since)
            paths[kept++] = files[i].path;
    return paths;
}
