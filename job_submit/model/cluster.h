/*
 * The lasting facts of a cluster: its partitions, and its nodes grouped into kinds, so that judging
 * a job costs the same with five nodes as with five thousand. It never changes once made.
 */
#ifndef JOB_SUBMIT_MODEL_CLUSTER_H
#define JOB_SUBMIT_MODEL_CLUSTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/arena.h"
#include "common/problem.h"
#include "job_submit/model/features.h"

#define NODE_MOST_CARDS 16

/* Times are in minutes and memory is in MiB. A limit that is not set is UNLIMITED. */
struct partition {
    const char *name;
    int64_t max_time;
    int64_t default_time; /* UNSET if it has none */
    int64_t min_nodes, max_nodes, max_cpus_per_node, max_mem_per_node, max_mem_per_cpu;
    int64_t tier;
    bool is_default;
    bool exclusive; /* every job gets whole nodes: OverSubscribe=EXCLUSIVE, or select/linear */
    bool yields;    /* preempt/partition_prio is on, and requeues or cancels its jobs */

    /* Worked out by cluster_create(). */
    bool preemptible;     /* it yields, and is of a lower tier than all others on its nodes */
    const bool *has_kind; /* one for each kind */
};

struct node_spec {
    const char *name;
    int64_t cpus; /* that jobs can have */
    int64_t sockets, threads_per_core;
    int64_t memory; /* that jobs can have */
    int64_t weight;
    const char *features;   /* comma-separated, or NULL */
    const char *gres;       /* "gpu:a100:4(S:0-1),shard:8", or NULL */
    const char *partitions; /* comma-separated, or NULL */
};

struct cluster_spec {
    const struct node_spec *nodes;
    size_t node_count;
    const struct partition *partitions;
    size_t partition_count;
    bool one_task_per_core; /* CR_ONE_TASK_PER_CORE */
    bool repeats_gpus;      /* a job on more nodes than its --gpus=N gets N on each */
    bool accounts_enforced; /* Slurm checks that a user belongs to the account they name */
};

/* An entry of [gpu-memory]. */
struct gpu_size {
    const char *type;  /* "gpu" stands for GPUs without a type */
    const char *nodes; /* NULL for all */
    int64_t memory;
};

struct gpu_sizes {
    const struct gpu_size *items;
    size_t count;
};

/* A GPU type of one size. */
struct card {
    const char *type; /* "" if it has none */
    int64_t memory;   /* 0 if unknown */
};

struct card_slot {
    size_t card; /* index into the cluster's cards */
    int64_t count;
};

/* Nodes that differ in nothing but their names. */
struct node_kind {
    struct node_spec spec; /* its name is the list of them all: "gpu[01-04]" */
    const size_t *members; /* indexes into the cluster's nodes */
    size_t count;
    int64_t gpus;
    struct card_slot slots[NODE_MOST_CARDS];
    size_t slot_count;
    size_t hardware; /* the first of the kinds that differ from it only in partitions and weight */
};

struct node {
    const char *name;
    size_t kind;
};

struct cluster {
    uint64_t serial; /* differs between any two clusters of one process */
    struct partition *partitions;
    size_t partition_count;
    struct node *nodes; /* in the order of the spec */
    size_t node_count;
    struct node_kind *kinds; /* lightest first */
    size_t kind_count;
    struct card *cards; /* smallest first, those of unknown size last */
    size_t card_count;
    struct features features;
    bool one_task_per_core, repeats_gpus, accounts_enforced;
    const struct node **by_name;
    struct arena arena;
};

/* Copies all that it needs. */
struct cluster *cluster_create(const struct cluster_spec *spec, struct gpu_sizes sizes,
                               struct problem *problem);
void cluster_destroy(struct cluster *cluster);

const struct partition *cluster_partition(const struct cluster *cluster, struct slice name);
const struct partition *cluster_default_partition(const struct cluster *cluster);
const struct node *cluster_node(const struct cluster *cluster, const char *name);

#endif
