/*
 * Whatever can block runs in a worker: a child process that writes its result into shared memory,
 * and that is abandoned at a deadline. It inherits no descriptor, so nobody waits for its output.
 */
#ifndef NODECHECK_BASE_WORKER_H
#define NODECHECK_BASE_WORKER_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/problem.h"

#define WORKERS_MAX 96

enum worker_state {
    WORKER_RUNNING,
    WORKER_DONE,
    WORKER_FAILED, /* could not start, returned -1, exited or crashed */
    WORKER_SILENT, /* missed its deadline, or is still stuck from an earlier run */
};

struct worker {
    enum worker_state state;
    struct problem problem; /* why it is not done; names the worker if it is silent */
    void *result;           /* starts as zeros; partial unless done; NULL if it never started */
    char name[256];
    pid_t pid;
    struct worker_memory *memory;
    size_t memory_size;
};

/* Starts as {0}. */
struct worker_set {
    const char *lock_path; /* where workers mark that they are alive; may be NULL */
    size_t count;
    struct worker items[WORKERS_MAX + 1]; /* the last stands for those that are too many */
};

typedef int worker_function(const void *input, void *result, struct problem *problem);

/*
 * Never NULL. `name` is the subject of a sentence ("the GPU probe"). While a worker of that name
 * is still alive from an earlier run, no second one is started.
 */
const struct worker *worker_start(struct worker_set *workers, const char *name,
                                  worker_function *function, const void *input, size_t result_size);

/* Returns when no worker is running any more: those that take longer are killed and left. */
void workers_wait(struct worker_set *workers, int64_t timeout_ms);

/* Frees the workers' results. */
void workers_free(struct worker_set *workers);

#endif
