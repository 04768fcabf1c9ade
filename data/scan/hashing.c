#include "data/scan/hashing.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/units.h"
#include "data/base/allocate.h"
#include "data/scan/parallel.h"
#include "data/scan/progress.h"

#define READ_BYTES (128 * KIB) /* stays in the CPU's cache until it is hashed */
#define SAMPLE_BLOCK (4 * KIB)
#define SAMPLE_BLOCKS_MOST 16
#define SAMPLED_ABOVE (4 * SAMPLE_BLOCK)

/* Keep these hashes apart from that of a file which holds the same bytes. */
#define LINK_SEED 2
#define SAMPLE_SEED(size) ((uint64_t)(size) + 3)

struct hashing {
    enum hash_extent extent;
    struct hash_cache *cache;
    size_t files;
    int64_t bytes_wanted;
    _Atomic int64_t bytes_read;
};

bool hashing_is_worth_sampling(const struct node *file)
{
    return file->bytes > SAMPLED_ABOVE;
}

/* One for each MiB. */
static int64_t sample_blocks(const struct node *file)
{
    return file->size < SAMPLE_BLOCKS_MOST * MIB ? file->size / MIB + 1 : SAMPLE_BLOCKS_MOST;
}

static int hash_range(struct hashing *hashing, int fd, int64_t at, int64_t end, XXH3_state_t *state)
{
    _Alignas(64) char block[READ_BYTES];

    while (at < end) {
        const ssize_t count =
            TEMP_FAILURE_RETRY(pread(fd, block, end - at < READ_BYTES ? end - at : READ_BYTES, at));

        if (count == 0)
            errno = ESTALE;
        if (count <= 0)
            return -1;
        XXH3_128bits_update(state, block, (size_t)count);
        hashing->bytes_read += count;
        at += count;
    }
    return 0;
}

/* From the middle of equal parts, since files of one format often start and end alike. */
static int hash_sample(struct hashing *hashing, int fd, const struct node *file,
                       XXH3_state_t *state)
{
    const int64_t blocks = sample_blocks(file);
    const int64_t part = file->size / blocks;

    XXH3_128bits_reset_withSeed(state, SAMPLE_SEED(file->size));
    for (int64_t i = 0; i < blocks; i++) {
        const int64_t at = (i * part + part / 2) / SAMPLE_BLOCK * SAMPLE_BLOCK;

        if (hash_range(hashing, fd, at, at + SAMPLE_BLOCK, state) < 0)
            return -1;
    }
    return 0;
}

static void hash_file(struct hashing *hashing, int parent, struct node *file)
{
    const int fd = node_open(parent, file);

    if (fd < 0)
        return;

    XXH3_state_t *state = allocated(XXH3_createState());
    XXH3_128bits_reset(state);
    if ((hashing->extent == HASH_SAMPLE ? hash_sample(hashing, fd, file, state)
                                        : hash_range(hashing, fd, 0, file->size, state)) < 0)
        node_set_error(file, errno);
    if (node_verify(fd, file) && !file->fault) /* a change may be why the reading failed */
        file->key = XXH3_128bits_digest(state);
    XXH3_freeState(state);
    close(fd);
}

static void hash_link(int parent, struct node *link)
{
    char target[PATH_MAX];
    const ssize_t length = readlinkat(parent, link->name, target, sizeof(target));

    if (length < 0)
        node_set_error(link, errno == EINVAL ? ESTALE : errno);
    else
        link->key = XXH3_128bits_withSeed(target, (size_t)length, LINK_SEED);
}

static void hash_node(int parent, struct node *node, void *context)
{
    struct hashing *hashing = context;
    struct timespec began;

    clock_gettime(CLOCK_REALTIME, &began);
    if (S_ISLNK(node->mode))
        hash_link(parent, node);
    else
        hash_file(hashing, parent, node);
    if (!node->fault)
        hash_cache_add(hashing->cache, node, hashing->extent, began);
}

/* Flushing here is what lets an interrupted scan keep what it has learnt, without a handler. */
static void save_and_show_progress(size_t taken, void *context)
{
    const struct hashing *hashing = context;

    hash_cache_flush(hashing->cache);
    if (hashing->extent == HASH_SAMPLE)
        progress_show("Sampling: %zu of %zu files", taken, hashing->files);
    else
        progress_show("Reading: %s of %s", units_size_label(hashing->bytes_read).text,
                      units_size_label(hashing->bytes_wanted).text);
}

int64_t hashing_run(struct node_list files, enum hash_extent extent, struct hash_cache *cache,
                    size_t threads)
{
    const struct node_list unknown = hash_cache_recall(cache, files, extent);
    struct hashing hashing = {extent, cache, .files = unknown.count};

    for (size_t i = 0; i < unknown.count; i++)
        hashing.bytes_wanted += unknown.items[i]->bytes;
    parallel_run(&(struct parallel_task){hash_node, save_and_show_progress, &hashing}, unknown,
                 threads);
    progress_clear();
    free(unknown.items);
    return hashing.bytes_read;
}
