/*
 * The thread that looks at the jobs themselves, which a hook cannot: a job does not exist yet when
 * it is judged, and no hook tells when it starts or ends. It takes slurmctld's locks, briefly.
 */
#ifndef JOB_SUBMIT_PLUGIN_SCAN_THREAD_H
#define JOB_SUBMIT_PLUGIN_SCAN_THREAD_H

#include "common/problem.h"

struct watcher;

struct watcher *watcher_create(struct problem *problem);

/* Has it settle the last edit as soon as the locks are free. */
void watcher_wake(struct watcher *watcher);

/* Does not wait long: the caller may hold a lock that the thread is waiting for. */
void watcher_destroy(struct watcher *watcher);

#endif
