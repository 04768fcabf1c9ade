/* What the controller has told a cluster query. Private to this folder. */
#ifndef CONDUCT_CLIENT_CLUSTER_REPLIES_H
#define CONDUCT_CLIENT_CLUSTER_REPLIES_H

#include "conduct/client/cluster_query.h"
#include "conduct/client/libslurm_versions.h"

struct cluster_query {
    slurm_conf_t *conf;
    partition_info_msg_t *partitions;
    node_info_msg_t *nodes;
    reserve_info_msg_t *reservations; /* asked for only when needed */
    license_info_msg_t *licenses;     /* likewise */
    job_info_msg_t *jobs;             /* likewise: those of the job's owner, or the whole queue */

    bool has_reservation; /* the job may use reserved nodes */
    struct cluster *cluster;
    const node_info_t **infos; /* one for each of the cluster's nodes */
    struct arena arena;
};

bool node_is_up(const node_info_t *info);

/* Fills in what no job holds of one of the cluster's nodes. Gives how many GPUs that is. */
int64_t node_measure(const struct cluster_query *query, size_t node, struct node_free *room);

#endif
