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
    const int64_t milliseconds = now.tv_nsec / MILLISECOND_NS + 1 + deadline_left_ms(deadline);
    return (struct timespec){now.tv_sec + milliseconds / 1000,
                             milliseconds % 1000 * MILLISECOND_NS};
}

int thread_start(struct thread *thread, const char *name, void *(*run)(void *data), void *data,
                 struct problem *problem)
{
    pthread_condattr_t attributes;
    sigset_t all, before;

    /* With glibc these allocate nothing, and cannot fail. */
    *thread = (struct thread){.lock = PTHREAD_MUTEX_INITIALIZER, .process = getpid()};
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&thread->wakeup, &attributes);
    pthread_condattr_destroy(&attributes);

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = pthread_create(&thread->thread, NULL, run, data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        errno = error;
        return problem_set_errno(problem, "cannot start the thread %s", name);
    }
    pthread_setname_np(thread->thread, name);
    return 0;
}

void thread_lock(struct thread *thread)
{
    pthread_mutex_lock(&thread->lock);
}

void thread_unlock(struct thread *thread)
{
    pthread_mutex_unlock(&thread->lock);
}

void thread_wait(struct thread *thread, struct deadline deadline)
{
    const struct timespec until = moment_of(deadline, CLOCK_MONOTONIC);

    pthread_cond_timedwait(&thread->wakeup, &thread->lock, &until);
}

void thread_wake(struct thread *thread)
{
    pthread_cond_broadcast(&thread->wakeup);
}

bool thread_stop(struct thread *thread, struct deadline deadline)
{
    if (thread->process != getpid()) {
        is_any_left_behind = true;
        return false;
    }
    thread_lock(thread);
    thread->stopping = true;
    thread_wake(thread);
    thread_unlock(thread);

    const struct timespec until = moment_of(deadline, CLOCK_REALTIME);
    if (pthread_timedjoin_np(thread->thread, NULL, &until) == 0)
        return true;
    pthread_detach(thread->thread);
    is_any_left_behind = true;
    return false;
}

bool thread_any_left_behind(void)
{
    return is_any_left_behind;
}
