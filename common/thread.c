#include "common/thread.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static atomic_bool is_any_left_behind;

static struct timespec moment_of(struct deadline deadline, clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    const int64_t milliseconds = now.tv_nsec / 1000000 + 1 + deadline_left_ms(deadline);
    return (struct timespec){now.tv_sec + milliseconds / 1000, milliseconds % 1000 * 1000000};
}

/* With glibc these allocate nothing, and cannot fail. */
static void init(struct worker *worker)
{
    pthread_condattr_t attributes;

    *worker = (struct worker){.lock = PTHREAD_MUTEX_INITIALIZER, .process = getpid()};
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&worker->news, &attributes);
    pthread_condattr_destroy(&attributes);
}

int worker_start(struct worker *worker, const char *name, void *(*run)(void *data), void *data,
                 struct problem *problem)
{
    sigset_t all, before;

    init(worker);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(&worker->thread, NULL, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        errno = error;
        return problem_set_errno(problem, "cannot start the thread %s", name);
    }
    pthread_setname_np(worker->thread, name);
    return 0;
}

void worker_lock(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
}

void worker_unlock(struct worker *worker)
{
    pthread_mutex_unlock(&worker->lock);
}

void worker_wait(struct worker *worker, struct deadline deadline)
{
    const struct timespec until = moment_of(deadline, CLOCK_MONOTONIC);

    pthread_cond_timedwait(&worker->news, &worker->lock, &until);
}

void worker_wake(struct worker *worker)
{
    pthread_cond_broadcast(&worker->news);
}

bool worker_stop(struct worker *worker, struct deadline deadline)
{
    if (worker->process != getpid()) {
        is_any_left_behind = true;
        return false;
    }
    worker_lock(worker);
    worker->stopping = true;
    worker_wake(worker);
    worker_unlock(worker);

    const struct timespec until = moment_of(deadline, CLOCK_REALTIME);
    if (pthread_timedjoin_np(worker->thread, NULL, &until) == 0)
        return true;
    pthread_detach(worker->thread);
    is_any_left_behind = true;
    return false;
}

bool worker_any_left_behind(void)
{
    return is_any_left_behind;
}
