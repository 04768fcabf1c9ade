/* Where a request could run on a cluster, and the most GPUs that it could get there. */
#ifndef JOB_SUBMIT_MODEL_PLACEMENT_H
#define JOB_SUBMIT_MODEL_PLACEMENT_H

#include "job_submit/model/cluster.h"
#include "job_submit/model/gpu_request.h"

/* The job's match with one kind of node. */
struct kind_match {
    int64_t open;   /* nodes that are in its partitions, and neither excluded nor avoided */
    int64_t usable; /* those of them in its reservation, which it may outlive: no bound minds it */
    int64_t listed; /* those of them that --nodelist names */
    bool matches;   /* --constraint */
    bool possible;  /* Slurm might use them, if only while it tries --prefer */
};

enum node_mark {
    NODE_BARRED = 1,
    NODE_LISTED = 2,
    NODE_UNRESERVED = 4
};

struct placement {
    const struct request *job;
    const struct cluster *cluster;
    struct gpu_request wanted;
    const struct partition **partitions;
    size_t partition_count;
    struct kind_match *matches; /* one for each kind */
    unsigned char *marks;       /* one for each node, or NULL if the job names no nodes */
    int64_t listed;             /* how many have NODE_LISTED */
    bool exclusive;             /* by its own wish or by a partition's */

    /* The texts that are slow to read, as last read. */
    const char *marked[4], *constraint, *prefer;
};

/* Valid while the request does not change. Fails only for want of memory. */
int placement_init(struct placement *placement, const struct request *job,
                   const struct cluster *cluster, struct arena *arena);

/* Makes it valid again after the request has changed. Its earlier texts must still exist. */
int placement_update(struct placement *placement, struct arena *arena);

/* The most nodes that Slurm could allocate. */
int64_t placement_nodes(const struct placement *placement);

/* The most GPUs that the request itself asks for. */
int64_t placement_gpus_asked(const struct placement *placement, bool count_shares);

/* The most GPUs that come with that many whole nodes of those kinds, or with NULL of any. */
int64_t placement_whole_node_gpus(const struct placement *placement, const bool *kinds,
                                  int64_t nodes);

/* The most GPUs that Slurm could allocate: with whole nodes come all their GPUs. */
int64_t placement_gpus(const struct placement *placement, bool count_shares);

/* Whether Slurm could give the job this card, on a node that has it. */
bool placement_may_get(const struct placement *placement, const struct card *card);

/* The memory of the smallest card that Slurm could allocate: 0 if unknown, UNSET if none. */
int64_t placement_least_gpu_memory(const struct placement *placement);

/* The list of the nodes that are open to the job, but not of the kinds to `keep`. NULL if none. */
const char *placement_others(const struct placement *placement, const bool *keep,
                             struct arena *arena);

/* The nodes of `list` that are not in `removed`. NULL if none. */
const char *nodes_without(const struct cluster *cluster, const char *list, const char *removed,
                          struct arena *arena);

#endif
