#include "nodecheck/base/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/base/named_lock.h"

/*
 * A dying process releases its files from the highest descriptor down. The lock has the lowest,
 * so it is still held by a worker that hangs while it closes a device.
 */
#define LOCK_FD 3

/* How long a worker that can die takes to do so, and to give up its lock. */
#define DYING_MS 100

/* Before Linux 5.9, descriptors are closed one by one. */
#define INHERITED_FDS_MOST 1024

struct worker_memory {
    bool succeeded;
    struct problem problem;
    alignas(max_align_t) char result[];
};

static void close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    for (int fd = first; fd < INHERITED_FDS_MOST; fd++)
        close(fd);
}

static _Noreturn void work(struct worker_memory *memory, int lock, worker_function *function,
                           const void *input)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_IGN);
    if (lock >= 0)
        dup2(lock, LOCK_FD);
    close_from(lock >= 0 ? LOCK_FD + 1 : LOCK_FD);

    int null = open("/dev/null", O_RDWR);

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (dup2(null, fd) < 0)
            close(fd);
    if (null > STDERR_FILENO)
        close(null);
    memory->succeeded = function(input, memory->result, &memory->problem) == 0;
    _exit(0);
}

static int spawn(struct worker *worker, int lock, worker_function *function, const void *input)
{
    struct worker_memory *memory =
        mmap(NULL, worker->memory_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return -1;
    worker->memory = memory;
    /* Children of a process that ignores this signal cannot be waited for. */
    signal(SIGCHLD, SIG_DFL);
    worker->pid = fork();
    if (worker->pid < 0)
        return -1;
    if (worker->pid == 0)
        work(memory, lock, function, input);
    worker->result = memory->result;
    worker->state = WORKER_RUNNING;
    return 0;
}

const struct worker *worker_start(struct worker_set *workers, const char *name,
                                  worker_function *function, const void *input, size_t result_size)
{
    struct worker *worker = &workers->items[workers->count];

    *worker = (struct worker){
        .state = WORKER_FAILED,
        .memory_size = sizeof(struct worker_memory) + result_size,
    };
    FIXED_PRINTF(worker->name, "%s", name);
    if (workers->count == WORKERS_MAX) {
        problem_set(&worker->problem, "there are too many workers");
        return worker;
    }
    workers->count++;

    int lock = workers->lock_path ? named_lock_take(workers->lock_path, name, 0) : LOCK_UNAVAILABLE;

    if (lock == LOCK_TAKEN) {
        worker->state = WORKER_SILENT;
        problem_set(&worker->problem, "%s is still stuck from an earlier run", name);
    } else if (spawn(worker, lock, function, input) < 0) {
        problem_set(&worker->problem, "%s could not start: %s", name, strerror(errno));
    }
    if (lock >= 0)
        close(lock);
    return worker;
}

static void record_end(struct worker *worker, int status)
{
    worker->state = worker->memory->succeeded ? WORKER_DONE : WORKER_FAILED;
    worker->problem = worker->memory->problem;
    if (worker->state == WORKER_DONE || *worker->problem.text)
        return;
    if (WIFSIGNALED(status))
        problem_set(&worker->problem, "%s died: %s", worker->name, strsignal(WTERMSIG(status)));
    else
        problem_set(&worker->problem, "%s ended without an answer", worker->name);
}

/* Returns how many workers in `state` are still alive. */
static size_t reap(struct worker_set *workers, enum worker_state state)
{
    size_t alive = 0;

    for (size_t i = 0; i < workers->count; i++) {
        struct worker *worker = &workers->items[i];
        int status = 0;

        if (worker->state != state || worker->pid <= 0)
            continue;
        if (waitpid(worker->pid, &status, WNOHANG) == 0) {
            alive++;
            continue;
        }
        worker->pid = 0;
        if (state == WORKER_RUNNING)
            record_end(worker, status);
    }
    return alive;
}

static void reap_within(struct worker_set *workers, enum worker_state state, int64_t timeout_ms)
{
    const int64_t deadline = boot_clock_now() + timeout_ms;
    sigset_t child;
    sigset_t before;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, &before);
    for (int64_t left = timeout_ms; reap(workers, state) > 0 && left > 0;
         left = deadline - boot_clock_now()) {
        struct timespec span = boot_clock_span(left);

        sigtimedwait(&child, NULL, &span);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void workers_wait(struct worker_set *workers, int64_t timeout_ms)
{
    bool killed = false;

    reap_within(workers, WORKER_RUNNING, timeout_ms);
    for (size_t i = 0; i < workers->count; i++) {
        struct worker *worker = &workers->items[i];

        if (worker->state != WORKER_RUNNING)
            continue;
        kill(worker->pid, SIGKILL);
        killed = true;
        worker->state = WORKER_SILENT;
        problem_set(&worker->problem, "%s did not answer within %.3g s", worker->name,
                    (double)timeout_ms / SECOND_MS);
    }
    if (killed)
        reap_within(workers, WORKER_SILENT, DYING_MS);
}

void workers_free(struct worker_set *workers)
{
    for (size_t i = 0; i < workers->count; i++)
        if (workers->items[i].memory)
            munmap(workers->items[i].memory, workers->items[i].memory_size);
    workers->count = 0;
}
