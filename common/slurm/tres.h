/* Slurm's TRES and GRES strings, in the spellings of every supported version. */
#ifndef COMMON_SLURM_TRES_H
#define COMMON_SLURM_TRES_H

#include <stdbool.h>
#include <stdint.h>

#include "common/arena.h"
#include "common/slice.h"

/* Counts stop here, far above any real one, so that adding and multiplying them stays exact. */
#define COUNT_MOST INT64_C(2000000000)

/* One of "gres:gpu:a100:2", "gres/gpu=1", "gpu:2080ti:4(S:0-1)" and "gpu:t4:1(IDX:0)". */
struct tres {
    struct slice text;
    struct slice prefix; /* "gres:", "gres/" or nothing */
    struct slice name;
    struct slice type; /* empty if it has none */
    int64_t count;     /* 1 if it has none */
};

/* Takes the next entry off `rest`. */
bool tres_next(struct slice *rest, struct tres *entry);

/* Whether it is a share of a GPU: shard or mps. */
bool tres_is_gpu_share(const struct tres *entry);

/* The largest count among the gpu entries, or UNSET: for mem_per_tres and cpus_per_tres. */
int64_t tres_gpu_value(const char *list);

/* The list with `type` given to each gpu entry that has the type `from`. "" means no type. */
const char *tres_retype(const char *list, const char *from, const char *type, struct arena *arena);

/* An entry for `count` GPUs like the last of the list's. NULL if it has none. */
const char *tres_like(const char *list, int64_t count, struct arena *arena);

/* The list without GPUs or shares of them. NULL if nothing is left. */
const char *tres_without_gpus(const char *list, struct arena *arena);

#endif
