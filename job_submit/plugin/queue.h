/*
 * Keeps the GPU jobs in step with the rules and with each other: prices the running ones, judges
 * all of them again when the rules change, and puts each person's waiting ones in order.
 */
#ifndef JOB_SUBMIT_PLUGIN_QUEUE_H
#define JOB_SUBMIT_PLUGIN_QUEUE_H

#include "job_submit/plugin/start_order.h"

struct queue {
    struct id_table owners;
    struct id_table attempts; /* steering.c's */
    uint64_t scan;            /* 0 until there has been one */
    uint64_t rules;           /* a stamp of all that can change a verdict on a job that exists */

    /* What the scan in progress has found. */
    struct waiting_job *waiting;
    size_t waiting_count, waiting_capacity;
    uint64_t gpu_use; /* a fingerprint of the jobs that hold GPUs */
    bool is_repriced, has_failed;

    /* The jobs that have not been judged under the rules in force, by id. */
    struct id_table stale_running, stale_waiting;
    bool is_collecting;
    uid_t resume_at; /* the owner with whom time ran out */
};

struct queue queue_blank(void);
void queue_free(struct queue *queue);

/* A scan, under the job write lock: begin, add every job, order. */
void queue_begin(struct plugin *plugin, time_t now);
void queue_add(struct plugin *plugin, job_record_t *job, time_t now);

/* Stops asking the rules when job_context_is_overtime(). Gives whether nothing is left to do. */
bool queue_order(struct plugin *plugin, time_t now);

bool queue_is_stale(const struct queue *queue);

/* Closes a waiting job until the next scan finds its place. One that is not counted is opened. */
void queue_await_turn(struct plugin *plugin, job_record_t *job, time_t now);

/* Whether a job that is submitted now would fit beside its owner's earlier ones. */
bool queue_has_room(const struct plugin *plugin, uid_t uid, struct charge price);

/* Whether it would surely wait: for jobs that still run, and not only for one that is ending. */
bool queue_is_blocked(const struct plugin *plugin, uid_t uid, struct charge price);

#endif
