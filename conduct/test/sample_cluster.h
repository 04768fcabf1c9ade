/* The cluster on which examples run. */
#ifndef CONDUCT_TEST_SAMPLE_CLUSTER_H
#define CONDUCT_TEST_SAMPLE_CLUSTER_H

#include "job_submit/model/live.h"

/* The saved one at `snapshot`, or with NULL one like that of `make demo`. */
struct cluster *sample_cluster(const char *snapshot, struct gpu_sizes sizes,
                               struct problem *problem);

/* All nodes are up. Nothing is free on the busy ones, and everything on the others. */
struct sample_load {
    const struct cluster *cluster;
    const char *busy; /* a list of nodes, or NULL */
    const struct reservation *reservations;
};

/* Fails if the list names something that is no node. `load` must outlive `live`. */
int sample_live(struct sample_load *load, struct live *live, struct problem *problem);

#endif
