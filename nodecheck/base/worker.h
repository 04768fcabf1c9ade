/*
 * Whatever can block is a worker: a function that runs in a child process, writes its result into
 * shared memory, and is abandoned at a deadline. It inherits no descriptor, so nobody waits for its
 * output.
 *
 * A fork costs more than most probes, so workers take turns in one process, the last added first.
 * As soon as that is slow, each of those still waiting gets a process of its own.
 */
#ifndef NODECHECK_BASE_WORKER_H
#define NODECHECK_BASE_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/problem.h"

#define WORKERS_MAX 160

enum worker_state {
    WORKER_WAITING,
    WORKER_RUNNING,
    WORKER_DONE,
    WORKER_FAILED, /* could not start, returned -1, exited or crashed */
    WORKER_SILENT, /* missed its deadline, or is still stuck from an earlier run */
};

enum worker_place {
    IN_SHARED_PROCESS,
    IN_OWN_PROCESS, /* for what is always slow, or changes its process */
    IN_CALLER,      /* for what is known not to block */
};

typedef int worker_function(const void *input, void *result, struct problem *problem);

struct worker {
    enum worker_state state;
    struct problem problem; /* why it is not done; names the worker if it is silent */
    void *result;           /* starts as zeros; partial unless done; NULL if it never started */

    char name[256];
    enum worker_place place;
    worker_function *function;
    const void *input;
    pid_t pid;
    int64_t started_ms;
    struct worker_memory *memory;
    size_t memory_size;
};

/* Starts as {0}. */
struct worker_set {
    const char *lock_path; /* where workers mark that they are alive; may be NULL */
    size_t count;
    struct worker items[WORKERS_MAX + 1]; /* the last stands for those that are too many */
};

/*
 * Never NULL. `name` is the subject of a sentence ("the GPU probe"). While a worker of that name
 * is still alive from an earlier run, no second one is started. `input` must last until the wait.
 */
const struct worker *workers_add(struct worker_set *workers, enum worker_place place,
                                 const char *name, worker_function *function, const void *input,
                                 size_t result_size);

/* Runs the workers that were added. Those that take longer are killed and left. */
void workers_wait(struct worker_set *workers, int64_t timeout_ms);

/* Frees the workers' results. */
void workers_free(struct worker_set *workers);

/* For a worker with its own process: puts its deadline off. */
void worker_extend(int64_t milliseconds);

/* For the same: it counts as alive for as long as any program that it starts is. */
void worker_include_children(void);

#endif
