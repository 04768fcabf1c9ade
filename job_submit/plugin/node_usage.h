/*
 * What is free on the nodes. GPUs are read from the node itself. Slurm has no cheap count of the
 * CPUs and memory in use, so those come from the last survey, corrected where jobs came or went.
 */
#ifndef JOB_SUBMIT_PLUGIN_NODE_USAGE_H
#define JOB_SUBMIT_PLUGIN_NODE_USAGE_H

#include "job_submit/model/live.h"
#include "job_submit/plugin/cluster_cache.h"
#include "job_submit/plugin/owners.h"

struct occupancy {
    uint64_t serial;       /* of the cluster that was surveyed */
    struct node_use *uses; /* by Slurm's node index */
    int use_count;
    struct kind_use *kinds;
    uint32_t first_new_id, next_job_id; /* the jobs made since the survey */
    struct arena arena;
};

/* A survey: begin, add each running job, end. If memory runs out, no node has room meanwhile. */
void occupancy_begin(struct occupancy *occupancy, const struct layout *layout,
                     uint32_t next_job_id);
void occupancy_add(struct occupancy *occupancy, const job_record_t *running_job);
void occupancy_end(struct occupancy *occupancy, const struct layout *layout);

/*
 * As struct live has them. Nodes in a reservation are free only for a job that has one. The jobs in
 * `leaving`, which may be NULL, count as having ended.
 */
size_t occupancy_rooms(struct occupancy *occupancy, const struct layout *layout, size_t kind,
                       bool has_reservation, const struct charged_jobs *leaving,
                       struct room *rooms);
int64_t occupancy_nodes_up(const struct occupancy *occupancy, const struct layout *layout,
                           size_t kind);

void occupancy_free(struct occupancy *occupancy);

#endif
