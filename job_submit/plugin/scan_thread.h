/*
 * The thread that looks at the jobs themselves, which a hook cannot: a job does not exist yet when
 * it is judged, and no hook tells when it starts or ends. It takes slurmctld's locks, briefly.
 */
#ifndef JOB_SUBMIT_PLUGIN_SCAN_THREAD_H
#define JOB_SUBMIT_PLUGIN_SCAN_THREAD_H

#include "common/problem.h"

struct scan_thread;

struct scan_thread *scan_thread_create(struct problem *problem);

/* Has it recheck the last edit as soon as the locks are free. */
void scan_thread_wake(struct scan_thread *scanner);

/* Does not wait long: the caller may hold a lock that the thread is waiting for. */
void scan_thread_destroy(struct scan_thread *scanner);

#endif
