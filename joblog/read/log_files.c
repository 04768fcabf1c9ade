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

/* A file that cannot be looked at counts as new, so that its reader says what is wrong. */
static struct log_file log_file_at(const char *path)
{
    struct stat status;

    return (struct log_file){path, path && stat(path, &status) == 0 ? status.st_mtime : time(NULL)};
}

static struct log_file *find_logs(const char *state_dir, size_t *count, struct arena *arena)
{
    struct dirent **entries = NULL;
    const int found = scandir(state_dir, &entries, is_log, NULL);

    *count = found > 0 ? (size_t)found : 1;

    struct log_file *files = arena_array(arena, *count, sizeof(*files));
    for (size_t i = 0; files && i < *count; i++)
        files[i] = log_file_at(
            arena_printf(arena, "%s/%s", state_dir, found > 0 ? entries[i]->d_name : LOG_NAME));
    for (int i = 0; i < found; i++)
        free(entries[i]);
    free(entries);
    return files;
}

const char *const *log_files_list(const char *state_dir, time_t since, struct arena *arena)
{
    size_t count;
    struct log_file *files = find_logs(state_dir, &count, arena);
    const char **paths = arena_array(arena, count + 1, sizeof(*paths));
    size_t kept = 0;

    if (arena->failed)
        return NULL;
    qsort(files, count, sizeof(*files), by_age);
    for (size_t i = 0; i < count; i++)
        if (files[i].written >= since)
            paths[kept++] = files[i].path;
    return paths;
}
