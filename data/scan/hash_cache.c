#include "data/scan/hash_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"
#include "data/base/allocate.h"

#define NAME_PREFIX "data-hashes-1."
#define PERIOD_SECONDS (90 * DAY)

/* Its size divides a disk block, so a write that is cut short leaves whole records. */
struct record {
    uint64_t id;    /* half of the file's identity */
    uint64_t check; /* ties the hash to the other half */
    XXH128_hash_t hash;
};

struct hash_cache {
    FILE *current;
    FILE *previous; /* or NULL */
};

static FILE *open_period(int folder, long period, int flags)
{
    char name[64];
    struct stat status;

    snprintf(name, sizeof(name), NAME_PREFIX "%ld", period);
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
         status.st_size % sizeof(struct record) != 0) &&
        unlinkat(folder, name, 0) < 0)
        return NULL;

    const int fd = openat(folder, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
    return fd < 0 ? NULL : allocated(fdopen(fd, flags == O_RDONLY ? "r" : "a+"));
}

static void remove_periods_before(DIR *folder, long period)
{
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, NAME_PREFIX, strlen(NAME_PREFIX)) == 0 &&
            strtol(entry->d_name + strlen(NAME_PREFIX), NULL, 10) < period)
            unlinkat(dirfd(folder), entry->d_name, 0);
}

struct hash_cache *hash_cache_open(const char *path, time_t now, struct problem *problem)
{
    const long period = now / PERIOD_SECONDS;
    struct hash_cache cache = {0};
    struct stat status;

    if (file_make_folder(path, 0700, problem) < 0)
        return NULL;

    DIR *folder = opendir(path);
    if (!folder || fstat(dirfd(folder), &status) < 0) {
        problem_set_errno(problem, "cannot read %s", path);
    } else if (status.st_uid != geteuid()) {
        problem_set(problem, "%s is another user's", path);
    } else if (!(cache.current = open_period(dirfd(folder), period, O_RDWR | O_APPEND | O_CREAT))) {
        problem_set_errno(problem, "cannot write in %s", path);
    } else {
        cache.previous = open_period(dirfd(folder), period - 1, O_RDONLY);
        remove_periods_before(folder, period - 1);
    }
    if (folder)
        closedir(folder);
    return cache.current ? memcpy(allocate(1, sizeof(cache)), &cache, sizeof(cache)) : NULL;
}

void hash_cache_close(struct hash_cache *cache)
{
    if (!cache)
        return;
    fclose(cache->current);
    if (cache->previous)
        fclose(cache->previous);
    free(cache);
}

/* By path and not by device, whose number differs between login nodes and from mount to mount. */
static struct record record_of(const struct node *file, enum hash_extent extent, XXH128_hash_t hash)
{
    const XXH128_hash_t identity =
        digest_of(file->path_hash, file->inode, file->size, file->mtime, file->ctime, extent);

    return (struct record){identity.low64,
                           digest_of(identity.high64, hash.low64, hash.high64).low64, hash};
}

/* One reading of the cache, which is never held in memory. */
struct lookup {
    struct node_list files;
    enum hash_extent extent;
    struct digest_table positions; /* from a record's id to a position in `files`, from 1 */
    bool *found;
};

static void look_through(FILE *stream, struct lookup *lookup, FILE *carry_to)
{
    rewind(stream);
    for (struct record record; fread(&record, sizeof(record), 1, stream) == 1;) {
        const size_t at = digest_table_get(&lookup->positions, (XXH128_hash_t){.low64 = record.id});

        if (at == 0 || lookup->found[at - 1])
            continue;

        struct node *file = lookup->files.items[at - 1];
        if (record_of(file, lookup->extent, record.hash).check != record.check)
            continue;
        file->key = record.hash;
        lookup->found[at - 1] = true;
        if (carry_to)
            fwrite(&record, sizeof(record), 1, carry_to);
    }
}

struct node_list hash_cache_recall(struct hash_cache *cache, struct node_list files,
                                   enum hash_extent extent)
{
    struct lookup lookup = {files, extent, .found = allocate(files.count, sizeof(bool))};
    struct node_list unknown = {0};

    if (cache && files.count > 0) {
        lookup.positions = digest_table_create(files.count);
        for (size_t i = 0; i < files.count; i++) {
            const uint64_t id = record_of(files.items[i], extent, (XXH128_hash_t){0}).id;

            *digest_table_put(&lookup.positions, (XXH128_hash_t){.low64 = id}) = i + 1;
        }
        look_through(cache->current, &lookup, NULL);
        if (cache->previous)
            look_through(cache->previous, &lookup, cache->current);
        digest_table_destroy(&lookup.positions);
    }
    for (size_t i = 0; i < files.count; i++)
        if (!lookup.found[i])
            node_list_add(&unknown, files.items[i]);
    free(lookup.found);
    return unknown;
}

/* A file written again within one tick of its filesystem's clock would keep the same times. */
static bool was_settled(const struct node *file, struct timespec moment)
{
    const uint64_t tick = file->ctime % NANOSECONDS ? NANOSECONDS / 50 : 2 * NANOSECONDS;

    return file->ctime + tick < (uint64_t)(moment.tv_sec * NANOSECONDS + moment.tv_nsec);
}

void hash_cache_add(struct hash_cache *cache, const struct node *file, enum hash_extent extent,
                    struct timespec began)
{
    if (cache && was_settled(file, began)) {
        const struct record record = record_of(file, extent, file->key);

        fwrite(&record, sizeof(record), 1, cache->current);
    }
}

void hash_cache_flush(struct hash_cache *cache)
{
    if (cache)
        fflush(cache->current);
}
