/* A background thread that is fit to live in slurmctld, with its lock and its alarm. */
#ifndef COMMON_THREAD_H
#define COMMON_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/deadline.h"
#include "common/problem.h"

struct worker {
    pthread_mutex_t lock; /* guards `stopping`, and whatever the owner shares with the thread */
    pthread_cond_t news;
    bool stopping;
    pthread_t thread;
    pid_t process;
};

/* The thread blocks every signal. `name` has at most 15 bytes. */
int worker_start(struct worker *worker, const char *name, void *(*run)(void *data), void *data,
                 struct problem *problem);

void worker_lock(struct worker *worker);
void worker_unlock(struct worker *worker);

/* Both need the lock. A wait may also end early for no reason. */
void worker_wait(struct worker *worker, struct deadline deadline);
void worker_wake(struct worker *worker);

/*
 * Sets `stopping`, and waits for the thread to end. False if it has not by the deadline, or if this
 * is a forked child, which has no such thread: whatever the thread uses must then stay allocated.
 */
bool worker_stop(struct worker *worker, struct deadline deadline);

/* Whether worker_stop() has ever given false in this process. */
bool worker_any_left_behind(void);

#endif
