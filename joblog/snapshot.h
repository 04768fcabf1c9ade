/*
 * A cluster as JSON, and back. Only "version" and the names must be given:
 *
 *     {"version": 1, "one_task_per_core": false, "accounts_enforced": false,
 *      "partitions": [{"name": "lab", "default": true, "max_time": "2-00:00:00"},
 *                     {"name": "idle", "tier": 0, "yields": true}],
 *      "nodes": [{"names": "gpu[01-04]", "cpus": 32, "memory": "256G", "gres": "gpu:a100:4"}]}
 *
 * The other keys are the members of struct partition and struct node_spec. Times are minutes and
 * memory is MiB, or either is a string as Slurm spells it. Nodes that name no "partitions" are in
 * all of them. GPU sizes are not stored: they come from the settings of whoever reads it.
 */
#ifndef JOBLOG_SNAPSHOT_H
#define JOBLOG_SNAPSHOT_H

#include "job_submit/model/cluster.h"

#define SNAPSHOT_VERSION 1

enum snapshot_layout {
    SNAPSHOT_ONE_LINE,
    SNAPSHOT_READABLE, /* a line for each partition and each kind of node */
};

/* Adds the JSON, without a final line end. */
void snapshot_write(const struct cluster *cluster, enum snapshot_layout layout, struct text *json);

struct cluster *snapshot_parse(const char *json, struct gpu_sizes sizes, struct problem *problem);

/* The problem starts with the path. */
struct cluster *snapshot_load(const char *path, struct gpu_sizes sizes, struct problem *problem);

#endif
