/*
 * What is free on the nodes. GPUs are read from the node itself. Slurm has no cheap count of the
 * CPUs and memory in use, so those come from the last scan, corrected where jobs came or went.
 */
#ifndef JOB_SUBMIT_PLUGIN_NODE_USAGE_H
#define JOB_SUBMIT_PLUGIN_NODE_USAGE_H

#include "job_submit/model/live.h"
#include "job_submit/plugin/cluster_cache.h"
#include "job_submit/plugin/owners.h"

struct node_usage {
    uint64_t serial;       /* of the cluster that was scanned */
    struct node_use *uses; /* by Slurm's node index */
    int use_count;
    struct kind_use *kinds;
    uint32_t first_new_id, next_job_id; /* the jobs made since the scan */
    struct arena arena;
};

/* A scan: begin, add each running job, end. If memory runs out, no node has room meanwhile. */
void node_usage_begin(struct node_usage *usage, const struct cluster_cache *cache,
                      uint32_t next_job_id);
void node_usage_add(struct node_usage *usage, const job_record_t *running_job);
void node_usage_end(struct node_usage *usage, const struct cluster_cache *cache);

/*
 * As struct live has them. Nodes in a reservation are free only for a job that has one. The jobs in
 * `leaving`, which may be NULL, count as having ended.
 */
size_t node_usage_rooms(struct node_usage *usage, const struct cluster_cache *cache, size_t kind,
                        bool has_reservation, const struct charged_jobs *leaving,
                        struct node_free *rooms);
int64_t node_usage_nodes_up(const struct node_usage *usage, const struct cluster_cache *cache,
                            size_t kind);

void node_usage_free(struct node_usage *usage);

#endif
