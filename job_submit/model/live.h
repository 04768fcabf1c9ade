/* A cluster's present load and queue, which are looked up only when a policy needs them. */
#ifndef JOB_SUBMIT_MODEL_LIVE_H
#define JOB_SUBMIT_MODEL_LIVE_H

#include "job_submit/model/cluster.h"
#include "job_submit/model/request.h"

/* What is free on a node that can start jobs. */
struct node_free {
    size_t node;
    int64_t cpus, memory;
    int64_t gpus[NODE_MOST_CARDS]; /* one for each slot of its kind */
    bool idle;
};

/* The most nodes of a kind that are looked at for one job. */
#define ROOMS_MOST 16

/* Any function may be NULL: the cluster then counts as up, idle and empty. */
struct live {
    void *data;

    /* Fills in up to ROOMS_MOST nodes of a kind, those with free GPUs first. Gives how many. */
    size_t (*rooms)(void *data, size_t kind, struct node_free *rooms);

    /* How many nodes of a kind are neither down nor drained. */
    int64_t (*nodes_up)(void *data, size_t kind);

    /* GPUs of a type that jobs have just been steered to, and do not hold yet. */
    int64_t (*gpus_promised)(void *data, const char *type);

    /* Whether the job's gpu_quota and gpu_ceiling would let it take `gpus` now. */
    bool (*within_quota)(void *data, const struct request *job, int64_t gpus);

    /* The user's pending and running jobs, but for the one being judged. Lives in `arena`. */
    const struct other_job *(*jobs)(void *data, const struct request *job, struct arena *arena);

    /* The script of a job that already exists, or NULL. Lives in `arena`. */
    const char *(*script)(void *data, struct arena *arena);

    /* Hears that a policy reads "env", "command_line" or "program", which a replay lacks. */
    void (*reads_private)(void *data, const char *field);
};

struct other_job {
    int64_t id;
    const char *name, *partitions, *account, *qos;
    bool running, interactive;
    int64_t time_limit, cpus;
    int64_t gpus; /* held if running, else asked for */
    const struct other_job *next;
};

#endif
