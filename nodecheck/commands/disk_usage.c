#include "nodecheck/commands/disk_usage.h"

#include <errno.h>
#include <fts.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define BLOCK_BYTES 512

/* A folder that is being walked. Its untouched entries are listed only if something else is not. */
struct folder {
    struct folder *parent;
    int64_t bytes;
    time_t touched;
    struct disk_untouched untouched[DISK_UNTOUCHED_MAX];
    size_t untouched_count;
};

struct walk {
    struct disk_usage *usage;
    time_t cutoff;
    dev_t device;
    struct folder *folder;
    void *linked_inodes; /* a tree of tsearch() */
    bool out_of_memory;
};

static int compare_inodes(const void *a, const void *b)
{
    return (*(const ino_t *)a > *(const ino_t *)b) - (*(const ino_t *)a < *(const ino_t *)b);
}

static int larger_owner_first(const void *a, const void *b)
{
    const struct disk_owner *first = a;
    const struct disk_owner *second = b;

    return (first->bytes < second->bytes) - (first->bytes > second->bytes);
}

/* Whether a file was met before under another name. If not, remembers it. */
static bool was_met(struct walk *walk, const struct stat *status)
{
    if (status->st_nlink < 2)
        return false;
    if (tfind(&status->st_ino, &walk->linked_inodes, compare_inodes))
        return true;

    ino_t *inode = malloc(sizeof *inode);

    if (inode)
        *inode = status->st_ino;
    if (!inode || !tsearch(inode, &walk->linked_inodes, compare_inodes)) {
        free(inode);
        walk->out_of_memory = true;
    }
    return false;
}

static void charge(struct walk *walk, const struct stat *status, bool is_untouched)
{
    struct disk_usage *usage = walk->usage;
    size_t at = 0;

    while (at < usage->owner_count && usage->owners[at].uid != status->st_uid)
        at++;
    if (at == usage->owner_count) {
        struct disk_owner *owners = reallocarray(usage->owners, at + 1, sizeof *owners);

        if (!owners) {
            walk->out_of_memory = true;
            return;
        }
        usage->owners = owners;
        owners[usage->owner_count++] = (struct disk_owner){.uid = status->st_uid};
    }
    usage->owners[at].bytes += status->st_blocks * BLOCK_BYTES;
    usage->owners[at].files += !S_ISDIR(status->st_mode);
    usage->owners[at].untouched_bytes += is_untouched ? status->st_blocks * BLOCK_BYTES : 0;
}

/* Keeps the largest, in order. Takes over the entry's path. */
static void rank(struct disk_untouched *list, size_t *count, struct disk_untouched entry)
{
    size_t place = *count;

    if (place == DISK_UNTOUCHED_MAX && entry.bytes <= list[place - 1].bytes) {
        free(entry.path);
        return;
    }
    if (place == DISK_UNTOUCHED_MAX)
        free(list[--place].path);
    else
        (*count)++;
    for (; place > 0 && list[place - 1].bytes < entry.bytes; place--)
        list[place] = list[place - 1];
    list[place] = entry;
}

static void add_to_folder(struct walk *walk, const FTSENT *entry, int64_t bytes, time_t touched)
{
    struct folder *folder = walk->folder;

    folder->bytes += bytes;
    if (touched > folder->touched)
        folder->touched = touched;
    if (touched >= walk->cutoff || bytes == 0)
        return;

    const struct disk_untouched untouched = {strdup(entry->fts_path), entry->fts_statp->st_uid,
                                             bytes, touched};

    if (untouched.path)
        rank(folder->untouched, &folder->untouched_count, untouched);
    else
        walk->out_of_memory = true;
}

static void visit_file(struct walk *walk, const FTSENT *entry)
{
    const struct stat *status = entry->fts_statp;
    const time_t touched =
        status->st_atime > status->st_mtime ? status->st_atime : status->st_mtime;
    const bool counts = !was_met(walk, status);

    if (counts)
        charge(walk, status, touched < walk->cutoff);
    add_to_folder(walk, entry, counts ? status->st_blocks * BLOCK_BYTES : 0, touched);
}

/* Listing a folder reads it, as this very walk does, so only a change counts as a touch. */
static void enter_folder(struct walk *walk, const struct stat *status)
{
    struct folder *folder = calloc(1, sizeof *folder);

    if (!folder) {
        walk->out_of_memory = true;
        return;
    }
    folder->parent = walk->folder;
    folder->bytes = status->st_blocks * BLOCK_BYTES;
    folder->touched = status->st_mtime;
    walk->folder = folder;
    charge(walk, status, status->st_mtime < walk->cutoff);
}

static void pass_on_untouched(struct walk *walk, struct folder *folder, bool are_listed)
{
    for (size_t i = 0; i < folder->untouched_count; i++) {
        if (are_listed)
            rank(walk->usage->untouched, &walk->usage->untouched_count, folder->untouched[i]);
        else
            free(folder->untouched[i].path);
    }
}

/* Without an entry, as when the walk is abandoned, nothing is added to the parent. */
static void leave_folder(struct walk *walk, const FTSENT *entry)
{
    struct folder *folder = walk->folder;

    if (!folder->parent)
        return;
    walk->folder = folder->parent;
    pass_on_untouched(walk, folder, folder->touched >= walk->cutoff);
    if (entry)
        add_to_folder(walk, entry, folder->bytes, folder->touched);
    free(folder);
}

/* What is unreadable or on another filesystem may be in use, so it counts as a touch. */
static void visit(struct walk *walk, FTSENT *entry)
{
    const int kind = entry->fts_info;

    if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS) {
        walk->usage->unreadable++;
        walk->folder->touched = walk->cutoff;
        if (entry->fts_pointer == walk->folder)
            leave_folder(walk, entry);
    } else if (entry->fts_statp->st_dev != walk->device) {
        walk->folder->touched = walk->cutoff;
    } else if (kind == FTS_D) {
        enter_folder(walk, entry->fts_statp);
        entry->fts_pointer = walk->folder;
    } else if (kind == FTS_DP) {
        leave_folder(walk, entry);
    } else if (kind != FTS_DC) {
        visit_file(walk, entry);
    }
}

static int walk_tree(struct walk *walk, const char *path)
{
    char *const roots[] = {(char *)path, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_XDEV, NULL);
    struct folder outside = {0};

    if (!tree)
        return -1;
    walk->folder = &outside;
    for (FTSENT *entry; !walk->out_of_memory && (entry = fts_read(tree));)
        visit(walk, entry);

    const int error = walk->out_of_memory ? ENOMEM : errno;

    while (walk->folder->parent)
        leave_folder(walk, NULL);
    pass_on_untouched(walk, &outside, true);
    walk->folder = NULL;
    fts_close(tree);
    tdestroy(walk->linked_inodes, free);
    errno = error;
    return error ? -1 : 0;
}

struct disk_usage *disk_usage_create(const char *path, time_t cutoff, struct problem *problem)
{
    struct walk walk = {.usage = calloc(1, sizeof *walk.usage), .cutoff = cutoff};
    struct stat status;

    if (walk.usage && stat(path, &status) == 0) {
        walk.device = status.st_dev;
        if (walk_tree(&walk, path) == 0) {
            if (walk.usage->owners)
                qsort(walk.usage->owners, walk.usage->owner_count, sizeof *walk.usage->owners,
                      larger_owner_first);
            return walk.usage;
        }
    }
    problem_set_errno(problem, "cannot measure %s", path);
    disk_usage_destroy(walk.usage);
    return NULL;
}

void disk_usage_destroy(struct disk_usage *usage)
{
    if (!usage)
        return;
    for (size_t i = 0; i < usage->untouched_count; i++)
        free(usage->untouched[i].path);
    free(usage->owners);
    free(usage);
}
