/* How much of a job one node could take. */
#ifndef JOB_SUBMIT_MODEL_NODE_CAPACITY_H
#define JOB_SUBMIT_MODEL_NODE_CAPACITY_H

#include "job_submit/model/live.h"
#include "job_submit/model/placement.h"

struct job_terms {
    const struct placement *placement;
    const struct partition *partition;
    const struct card *card; /* suppose that the job's GPUs were of this card; or NULL */
};

struct node_capacity {
    int64_t tasks, gpus;   /* on each node */
    int64_t nodes, listed; /* how many have this capacity: the caller's to fill in */
};

/* False if what is `spare` cannot hold even the job's smallest share. */
bool node_capacity_of(const struct job_terms *terms, const struct node_kind *kind,
                      const struct node_free *spare, struct node_capacity *capacity);

#endif
