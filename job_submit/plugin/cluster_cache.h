/* The controller's nodes and partitions, kept as a plain cluster. Needs its read locks. */
#ifndef JOB_SUBMIT_PLUGIN_CLUSTER_CACHE_H
#define JOB_SUBMIT_PLUGIN_CLUSTER_CACHE_H

#include "job_submit/model/cluster.h"
#include "job_submit/plugin/slurmctld.h"

struct plugin;

struct cluster_cache {
    struct cluster *cluster;
    int *indexes;         /* Slurm's index for each of the cluster's nodes */
    uint64_t fingerprint; /* 0 if it must be made again */
    time_t checked;
    int node_records; /* how many Slurm had then */
};

/* Whether slurm.conf or a partition may have changed since the last check. It costs nothing. */
bool cluster_cache_may_be_stale(const struct cluster_cache *cache);

/* Looks at every node, and makes the cluster again if need be. Gives whether it did. */
bool cluster_cache_check(struct plugin *plugin, time_t now);

/* Has the next check make the cluster again, even if Slurm's nodes and partitions are the same. */
void cluster_cache_expire(struct cluster_cache *cache);

/* NULL if the node has gone since. */
node_record_t *cluster_cache_node(const struct cluster_cache *cache, size_t node);

void cluster_cache_free(struct cluster_cache *cache);

#endif
