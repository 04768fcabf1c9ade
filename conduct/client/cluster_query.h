/* The facts of a running cluster, as an ordinary user can get them from its controller. */
#ifndef CONDUCT_CLIENT_CLUSTER_QUERY_H
#define CONDUCT_CLIENT_CLUSTER_QUERY_H

#include "job_submit/model/live.h"

struct cluster_query;

/*
 * If `slurm_conf` is missing and SLURM_CONF is not set, libslurm fetches it from the controller. It
 * ends the program over one that it cannot get or read: then with `fatal_status`.
 */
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

enum partition_limits {
    LIMITS_UNSURE, /* they are not enforced, or a QOS may lift them */
    LIMITS_ANY,    /* a job must keep those of one of its partitions */
    LIMITS_ALL,
};

/* What else decides whether Slurm takes a job. For a snapshot it is {0}. Lists have commas. */
struct admission {
    const char *reservations;  /* NULL if they are not known */
    const char *host_names;    /* which stand for their nodes */
    const char *other_plugins; /* those that may change a job before the rules see it, or NULL */
    const char *closed_partitions;  /* those that take no jobs */
    const char *guarded_partitions; /* those that may queue a job that they do not allow */
    enum partition_limits partition_limits;
    bool is_live;
    bool has_hidden_nodes; /* such as cloud nodes that are powered down */
    bool takes_any_feature, takes_any_preference;
};

/* For jobs that have been completed. It lasts as long as the query. */
struct admission cluster_query_admission(struct cluster_query *query);

#endif
