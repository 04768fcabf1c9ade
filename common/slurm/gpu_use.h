/*
 * What a node says of its GPUs in its Extra field: nodecheck writes it, the plugin and the command
 * read it. Nothing here allocates or blocks, and reading takes time in step with the text.
 *
 *   {"conduct_gpu_use":{"version":1,"time":1767225600,"until":1767226200,"cards":[
 *     {"use":97,"memory":6144,"size":81920},{"use":0,"memory":0,"size":81920,"idle":1767220000},{}
 *   ]}}
 *
 * There are no blanks in it. It is one key, so no job's --extra constraint can match it by chance.
 * A node writes only while some card is allocated: when an allocation or a figure has changed, and
 * otherwise every few minutes. So a figure holds until the next sample, and a mean over a run
 * weights each by that time. The idle clock is kept on the node; a reader needs no memory for it.
 */
#ifndef COMMON_SLURM_GPU_USE_H
#define COMMON_SLURM_GPU_USE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPU_USE_CARDS_MAX 64
#define GPU_USE_TEXT_MAX 8192 /* with the NUL; any sample fits */
#define GPU_USE_UNKNOWN (-1)

/* Any figure may be GPU_USE_UNKNOWN, which is never the same as 0. */
struct gpu_card_use {
    int64_t use;        /* percent of the time with a kernel running */
    int64_t memory;     /* MiB in use */
    int64_t size;       /* MiB */
    int64_t idle_since; /* Unix time. Unknown also for a card that works, even if `use` is 0 */
};

#define GPU_CARD_UNKNOWN                                                                           \
    ((struct gpu_card_use){GPU_USE_UNKNOWN, GPU_USE_UNKNOWN, GPU_USE_UNKNOWN, GPU_USE_UNKNOWN})

struct gpu_use {
    int64_t time;  /* of the sample, by the node's clock; a new sample has a later one */
    int64_t until; /* the next is due before this */
    size_t count;
    struct gpu_card_use cards[GPU_USE_CARDS_MAX]; /* by Slurm's index, the 1 of "IDX:1" */
};

/* False, leaving a stale sample of no cards, unless `extra` is a sample. It may be NULL. */
bool gpu_use_read(const char *extra, struct gpu_use *sample);

void gpu_use_write(const struct gpu_use *sample, char text[GPU_USE_TEXT_MAX]);

/* Whether `extra` is NULL, empty, or a sample of any version and nothing else. */
bool gpu_use_may_replace(const char *extra);

/* Whether the node has gone quiet, or its clock is so far ahead that its times mean nothing. */
bool gpu_use_is_stale(const struct gpu_use *sample, int64_t now);

/*
 * Bit N for each card N in a job's GRES on one node, or a node's used GRES, such as
 * "gpu:a100:2(IDX:0,3),gpu:t4:1(IDX:4)". Shards and MPS are no cards. It may be NULL.
 */
uint64_t gpu_use_cards_in(const char *gres_detail);

/*
 * A card as the job that has held it since `started` has used it. All is unknown if the sample is
 * stale, is no later than that, or lacks the card. `idle_since` is never before `started`. The card
 * has been seen idle for `sample->time - idle_since`: count to that time, not to `now`.
 */
struct gpu_card_use gpu_use_of_card(const struct gpu_use *sample, size_t index, int64_t started,
                                    int64_t now);

#endif
