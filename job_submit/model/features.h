/* Which kinds of node have each feature, so that a constraint is read once for all of them. */
#ifndef JOB_SUBMIT_MODEL_FEATURES_H
#define JOB_SUBMIT_MODEL_FEATURES_H

#include <stdint.h>

#include "common/arena.h"

struct node_kind;

/* A set of kinds is an array of words, with a bit for each kind. */
#define KINDS_PER_WORD 64

static inline bool kind_set_has(const uint64_t *set, size_t kind)
{
    return set[kind / KINDS_PER_WORD] >> (kind % KINDS_PER_WORD) & 1;
}

struct features {
    struct feature *items; /* sorted */
    size_t count;
    size_t set_words; /* the length of a set of kinds */
};

/* The result lives in `arena`, and points into the kinds' specs. Fails only for want of memory. */
int features_init(struct features *features, const struct node_kind *kinds, size_t kind_count,
                  struct arena *arena, struct arena *scratch);

/* The set of the kinds that have the feature. NULL if none has. */
const uint64_t *features_kinds(const struct features *features, struct slice name);

#endif
