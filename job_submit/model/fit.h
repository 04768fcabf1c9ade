/* Whether a request, with its gpumem tag, fits on some of the nodes: at all, or right now. */
#ifndef JOB_SUBMIT_MODEL_FIT_H
#define JOB_SUBMIT_MODEL_FIT_H

#include "job_submit/model/live.h"
#include "job_submit/model/placement.h"

struct where {
    const bool *kinds;       /* a flag for each kind, or NULL for all */
    const struct card *card; /* suppose that its GPUs were of this card; or NULL */
};

/* The fewest idle nodes that would hold it. 0 if it could never run there. */
int64_t fit_nodes(const struct placement *placement, struct where where, struct arena *arena);

/*
 * How many free nodes would hold it now, or 0. It looks at a few of each kind, so may miss a way.
 * It gives 0 if only Slurm can tell which nodes the job asks for, or which go together, and for a
 * card that would spread the job over more nodes than it needs now.
 */
int64_t fit_now(const struct placement *placement, struct where where, const struct live *live,
                struct arena *arena);

/* Whether one idle node of that kind could take a share of it. */
bool fit_kind(const struct placement *placement, size_t kind);

#endif
