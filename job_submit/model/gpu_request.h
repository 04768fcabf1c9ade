/* What a request asks for, with all that Slurm would infer from it spelt out. */
#ifndef JOB_SUBMIT_MODEL_GPU_REQUEST_H
#define JOB_SUBMIT_MODEL_GPU_REQUEST_H

#include "job_submit/model/request.h"

#define GPU_REQUEST_MOST_TYPES 8

/* What is asked of one GPU type. 0 means that it is not asked in that form. */
struct typed_gpus {
    struct slice type; /* empty for any */
    int64_t per_job, per_node, per_socket, per_task;
};

struct gpu_request {
    struct typed_gpus by_type[GPU_REQUEST_MOST_TYPES];
    size_t type_count;
    bool shares_gpu;      /* it asks for shards or mps */
    int64_t gpu_memory;   /* what the gpumem tag asks of each card, or 0 */
    int64_t sockets;      /* the fewest of each node */
    int64_t most_sockets; /* Slurm gives per_socket GPUs for each that the CPUs land on */
    int64_t tasks;        /* on its fewest nodes */
    int64_t least_nodes, most_nodes;

    /* The most that feature counts or a partition may force on it, which only its bound minds. */
    int64_t forced_nodes, cpus_per_node;
};

/* `listed` is the most nodes that --nodelist names. */
void gpu_request_init(struct gpu_request *wanted, const struct request *job, int64_t listed);

/* The most GPUs that one type comes to on that many nodes. */
int64_t gpu_request_gpus(const struct gpu_request *wanted, const struct request *job,
                         const struct typed_gpus *typed, int64_t nodes);

/* Whether Slurm chooses the type of all its GPUs, so that it can be steered to a card. */
bool gpu_request_is_untyped(const struct gpu_request *wanted);

static inline int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* A count that is neither unset nor zero, or `otherwise`. */
static inline int64_t given_or(int64_t count, int64_t otherwise)
{
    return count > 0 ? count : otherwise;
}

/* For counts from 0. Both stop at COUNT_MOST. */
int64_t count_product(int64_t a, int64_t b);
int64_t count_quotient(int64_t dividend, int64_t divisor); /* rounded up */

#endif
