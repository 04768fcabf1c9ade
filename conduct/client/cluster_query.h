/* The facts of a running cluster, as an ordinary user can get them from its controller. */
#ifndef CONDUCT_CLIENT_CLUSTER_QUERY_H
#define CONDUCT_CLIENT_CLUSTER_QUERY_H

#include "job_submit/model/live.h"

struct inspection;

/* libslurm ends the program over a slurm.conf that it cannot read: then with `fatal_status`. */
struct inspection *inspection_create(const char *slurm_conf, struct gpu_sizes sizes,
                                     int fatal_status, struct problem *problem);
void inspection_destroy(struct inspection *inspection);

const struct cluster *inspection_cluster(const struct inspection *inspection);
struct live inspection_live(struct inspection *inspection);

/* Fills in the partitions that the job will really have, and its reservation's nodes. */
int inspection_complete(struct inspection *inspection, struct request *job, struct arena *arena,
                        struct problem *problem);

#endif
