/* What the controller has told a cluster query. For cluster_query.c and live_client.c alone. */
#ifndef CONDUCT_CLIENT_CLUSTER_REPLIES_H
#define CONDUCT_CLIENT_CLUSTER_REPLIES_H

#include "conduct/client/cluster_query.h"
#include "conduct/client/libslurm_versions.h"

struct cluster_query {
    slurm_conf_t *conf;
    partition_info_msg_t *partitions;
    node_info_msg_t *nodes;
    reserve_info_msg_t *reservations; /* asked for only when needed */
    job_info_msg_t *jobs;             /* likewise: those of the job's owner */

    bool has_reservation; /* the job may use reserved nodes */
    struct cluster *cluster;
    const node_info_t **infos; /* one for each of the cluster's nodes */
    struct arena arena;
};

#endif
