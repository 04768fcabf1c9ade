/* A background thread for slurmctld: it takes no signal, and stopping it has a deadline. */
#ifndef COMMON_THREAD_H
#define COMMON_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/deadline.h"
#include "common/problem.h"

struct thread {
    pthread_mutex_t lock; /* guards `stopping`, and whatever the owner shares with the thread */
    pthread_cond_t wakeup;
    bool stopping;
    pthread_t thread;
    pid_t process;
};

/* The thread blocks every signal. `name` has at most 15 bytes. */
int thread_start(struct thread *thread, const char *name, void *(*run)(void *data), void *data,
                 struct problem *problem);

void thread_lock(struct thread *thread);
void thread_unlock(struct thread *thread);

/* Both need the lock. A wait may also end early for no reason. */
void thread_wait(struct thread *thread, struct deadline deadline);
void thread_wake(struct thread *thread);

/*
 * Sets `stopping`, and waits for the thread to end. False if it has not by the deadline, or if this
 * is a forked child, which has no such thread: whatever the thread uses must then stay allocated.
 */
bool thread_stop(struct thread *thread, struct deadline deadline);

/* Whether thread_stop() has ever given false in this process. */
bool thread_any_left_behind(void);

#endif
