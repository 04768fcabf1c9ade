/* Feature expressions, as in --constraint and --prefer. NULL is the one that every node meets. */
#ifndef JOB_SUBMIT_MODEL_CONSTRAINT_H
#define JOB_SUBMIT_MODEL_CONSTRAINT_H

#include "job_submit/model/features.h"

/* One with a count, "gpu*2", speaks of some of the job's nodes and leaves the others free. */
bool constraint_has_count(const char *constraint);

/* One with a choice, "[rack1|rack2]", wants all the job's nodes to meet the same alternative. */
bool constraint_has_choice(const char *constraint);

/*
 * The nodes that its counts add up to, which Slurm allocates however few the job asks for. Each
 * count is taken as at least `least`.
 */
int64_t constraint_nodes(const char *constraint, int64_t least);

struct constraint_match {
    const uint64_t *kinds; /* that meet it, or have any feature of one with a count; NULL for all */
    bool is_binding;       /* every supported Slurm keeps the job to those */
};

/* If memory runs out, it rules out no kind. */
struct constraint_match constraint_match(const char *constraint, const struct features *features,
                                         struct arena *arena);

static inline bool constraint_is_met(struct constraint_match match, size_t kind)
{
    return !match.kinds || kind_set_has(match.kinds, kind);
}

/* Whether Slurm might give the job a node of that kind. */
static inline bool constraint_allows(struct constraint_match match, size_t kind)
{
    return !match.is_binding || constraint_is_met(match, kind);
}

#endif
