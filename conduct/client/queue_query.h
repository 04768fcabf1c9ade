/* The jobs and nodes that the controller shows this user, in plain values. */
#ifndef CONDUCT_CLIENT_QUEUE_QUERY_H
#define CONDUCT_CLIENT_QUEUE_QUERY_H

#include <time.h>

#include "conduct/client/cluster_query.h"

enum queued_state {
    QUEUED_RUNNING,
    QUEUED_SUSPENDED,
    QUEUED_ENDING, /* it is over, but its nodes have not given everything back */
    QUEUED_WAITING,
};

/* Slurm's reasons for a wait, as far as they are told apart. */
enum queued_reason {
    REASON_NONE,
    REASON_PRIORITY,
    REASON_RESOURCES,
    REASON_NODES_UNAVAILABLE,
    REASON_LICENSES,
    REASON_QOS_GPUS, /* a QOS's limit on one person's GPUs */
    REASON_LATER,    /* a time, a dependency or its array: Slurm leaves these standing once met */
    REASON_DEPENDENCY_FAILED,
    REASON_HELD_BY_OWNER,
    REASON_HELD, /* by an administrator, a plugin or Slurm itself */
    REASON_OTHER,
};

/* The GRES of a job on one of its nodes. */
struct queued_allocation {
    size_t node;      /* index into the cluster's nodes */
    const char *gres; /* "gpu:a100:2(IDX:0,3)", or NULL */
};

/* Times that are not known are 0, and texts NULL. */
struct queued_job {
    int64_t id;
    int64_t array_id, task; /* 0 and UNSET outside an array */
    const char *tasks;      /* in place of `task`, those that wait in this one record: "3-9%2" */
    int64_t task_count, most_running_tasks;
    int64_t het_id, het_offset; /* the first component's id, or 0 */
    int64_t uid, gid;
    const char *name, *account, *partitions, *licenses, *admin_comment, *system_comment;
    enum queued_state state;
    time_t submitted;
    int64_t longest_run; /* seconds, with any OverTimeLimit; or UNLIMITED */

    /* Of a waiting job */
    enum queued_reason reason;
    const char *reason_text; /* as squeue has it */
    const char *dependency;
    bool lacks_licenses; /* too few are free of those that its owner asks for */
    int64_t priority;
    time_t begins;  /* it may not start before */
    time_t planned; /* the start that the backfill scheduler has planned */
    size_t request; /* index into the queue's requests */

    /* Of any other */
    time_t started;
    time_t ends_by; /* by its time limit */
    const char *node_list;
    const char *gres;                            /* over all its nodes: "gpu:a100:2" */
    int64_t node_count, cpus, memory;            /* over all its nodes */
    const struct queued_allocation *allocations; /* none if the nodes are private */
    size_t allocation_count;
};

struct queued_node {
    bool is_up, is_reserved;
    struct node_free room;
    const char *extra; /* or NULL */
};

struct job_queue {
    time_t now;
    const struct cluster *cluster;
    const struct queued_node *nodes; /* one for each of the cluster's */
    const struct queued_job *jobs;   /* those that are not over */
    size_t job_count;

    /* The hardware that waiting jobs ask for, one for all that ask alike. */
    const struct request **requests;
    size_t request_count;

    bool hides_jobs, hides_nodes; /* PrivateData may keep some, or keeps all, from this user */
};

/* All of it lives as long as the query. */
int queue_query(struct cluster_query *query, struct job_queue *queue, struct problem *problem);

#endif
