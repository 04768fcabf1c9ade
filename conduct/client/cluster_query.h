/* The facts of a running cluster, as an ordinary user can get them from its controller. */
#ifndef CONDUCT_CLIENT_CLUSTER_QUERY_H
#define CONDUCT_CLIENT_CLUSTER_QUERY_H

#include "job_submit/model/live.h"

struct cluster_query;

/* libslurm ends the program over a slurm.conf that it cannot read: then with `fatal_status`. */
struct cluster_query *cluster_query_create(const char *slurm_conf, struct gpu_sizes sizes,
                                           int fatal_status, struct problem *problem);

/* The same, without the nodes or partitions that PrivateData hides. Only for queue_query.h. */
struct cluster_query *cluster_query_create_partial(const char *slurm_conf, struct gpu_sizes sizes,
                                                   int fatal_status, struct problem *problem);
void cluster_query_destroy(struct cluster_query *query);

const struct cluster *cluster_query_cluster(const struct cluster_query *query);
struct live live_client(struct cluster_query *query);

/* Fills in the partitions that the job will really have, and its reservation's nodes. */
int cluster_query_complete(struct cluster_query *query, struct request *job, struct arena *arena,
                           struct problem *problem);

#endif
