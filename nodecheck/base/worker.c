#include "nodecheck/base/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/base/named_lock.h"

/* How long workers wait for their turn. The deadline of each counts from the end of that. */
#define SHARING_MS 100

/* How long a worker that can die takes to do so, and to give up its lock. */
#define DYING_MS 100

/* Above those that a shell script redirects. */
#define CHILDRENS_LOCK_FD 200

struct worker_memory {
    atomic_bool is_claimed; /* by the shared process, or for one of its own */
    atomic_bool is_left;    /* its process has gone on to the next worker */
    _Atomic int64_t extra_ms;
    bool is_locked_out;
    bool succeeded;
    struct problem problem;
    alignas(max_align_t) char result[];
};

/* In a worker's process: the worker that is running, and its lock. */
static struct worker_memory *own_memory;
static int own_lock = LOCK_UNAVAILABLE;

void worker_extend(int64_t milliseconds)
{
    own_memory->extra_ms = milliseconds;
}

void worker_include_children(void)
{
    if (own_lock >= 0)
        fcntl(own_lock, F_DUPFD, CHILDRENS_LOCK_FD);
}

/*
 * A dying process releases its files from the highest descriptor down. The lock gets the lowest,
 * so it is still held by a worker that hangs while it closes a device.
 */
static void run_locked(const struct worker *worker, const char *lock_path)
{
    if (own_lock >= 0)
        close(own_lock);
    if (own_memory)
        own_memory->is_left = true;
    own_memory = worker->memory;
    own_lock = lock_path ? named_lock_take(lock_path, worker->name, 0) : LOCK_UNAVAILABLE;
    own_memory->is_locked_out = own_lock == LOCK_TAKEN;
    if (!own_memory->is_locked_out)
        own_memory->succeeded =
            worker->function(worker->input, worker->result, &own_memory->problem) == 0;
}

static bool is_sharing(const struct worker *worker)
{
    return worker->state == WORKER_WAITING && worker->place == IN_SHARED_PROCESS;
}

/* Forks a process for `only`, or if that is NULL, for all the workers that share one. */
static pid_t spawn(const struct worker_set *workers, const struct worker *only)
{
    const pid_t pid = fork();

    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_IGN);
    file_close_from(STDIN_FILENO);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        open("/dev/null", O_RDWR);
    own_memory = NULL;
    own_lock = LOCK_UNAVAILABLE;
    for (size_t i = workers->count; i-- > 0;) {
        const struct worker *worker = &workers->items[i];

        if (only ? worker == only
                 : is_sharing(worker) && !atomic_exchange(&worker->memory->is_claimed, true))
            run_locked(worker, workers->lock_path);
    }
    _exit(0);
}

static void note_start(struct worker *worker, pid_t pid)
{
    worker->pid = pid;
    worker->started_ms = boot_clock_now();
    worker->state = pid < 0 ? WORKER_FAILED : WORKER_RUNNING;
    if (pid < 0)
        problem_set_errno(&worker->problem, "%s could not start", worker->name);
}

static void note_end(struct worker *worker, int status)
{
    worker->state = worker->memory->succeeded ? WORKER_DONE : WORKER_FAILED;
    worker->problem = worker->memory->problem;
    if (worker->memory->is_locked_out) {
        worker->state = WORKER_SILENT;
        worker->result = NULL;
        problem_set(&worker->problem, "%s is still stuck from an earlier run", worker->name);
    } else if (worker->state == WORKER_FAILED && !*worker->problem.text) {
        if (WIFSIGNALED(status))
            problem_set(&worker->problem, "%s died: %s", worker->name, strsignal(WTERMSIG(status)));
        else
            problem_set(&worker->problem, "%s ended without an answer", worker->name);
    }
}

const struct worker *workers_add(struct worker_set *workers, enum worker_place place,
                                 const char *name, worker_function *function, const void *input,
                                 size_t result_size)
{
    struct worker *worker = &workers->items[workers->count];

    *worker = (struct worker){
        .place = place,
        .function = function,
        .input = input,
        .memory_size = sizeof(struct worker_memory) + result_size,
    };
    FIXED_PRINTF(worker->name, "%s", name);

    void *memory = MAP_FAILED;

    errno = EAGAIN;
    if (workers->count < WORKERS_MAX) {
        workers->count++;
        memory = mmap(NULL, worker->memory_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                      -1, 0);
    }
    if (memory == MAP_FAILED) {
        note_start(worker, -1);
        return worker;
    }
    worker->memory = memory;
    worker->result = worker->memory->result;
    if (place == IN_CALLER) {
        worker->memory->succeeded = function(input, worker->result, &worker->memory->problem) == 0;
        note_end(worker, 0);
    }
    return worker;
}

/* Sleeps until a child ends, or until that time. SIGCHLD is blocked. */
static void await_child(const sigset_t *sigchld, int64_t until_ms)
{
    const int64_t left = until_ms - boot_clock_now();
    const struct timespec span = boot_clock_span(left > 0 ? left : 0);

    sigtimedwait(sigchld, NULL, &span);
}

/* Leaves no worker waiting. The shared process is not reaped yet. */
static void start_all(struct worker_set *workers, const sigset_t *sigchld)
{
    struct worker *const end = workers->items + workers->count;
    bool any_share = false;
    siginfo_t ended = {0};

    for (struct worker *worker = workers->items; worker < end; worker++) {
        any_share |= is_sharing(worker);
        if (worker->state == WORKER_WAITING && worker->place == IN_OWN_PROCESS)
            note_start(worker, spawn(workers, worker));
    }
    if (!any_share)
        return;

    const int64_t started_ms = boot_clock_now();
    const pid_t shared = spawn(workers, NULL);

    while (shared > 0 && boot_clock_now() < started_ms + SHARING_MS &&
           waitid(P_PID, shared, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && !ended.si_pid)
        await_child(sigchld, started_ms + SHARING_MS);
    for (struct worker *worker = workers->items; worker < end; worker++)
        if (is_sharing(worker))
            note_start(worker, atomic_exchange(&worker->memory->is_claimed, true)
                                   ? shared
                                   : spawn(workers, worker));
}

/* Notes whether the worker has ended or is late. Returns until when to wait for it, or 0. */
static int64_t follow(struct worker *worker, int64_t timeout_ms)
{
    const int64_t allowed_ms = timeout_ms + worker->memory->extra_ms;
    const int64_t deadline = worker->started_ms + allowed_ms;
    int status = 0;

    if (worker->memory->is_left || waitpid(worker->pid, &status, WNOHANG) != 0) {
        worker->pid = 0;
        if (worker->state == WORKER_RUNNING)
            note_end(worker, status);
    } else if (worker->state == WORKER_RUNNING && boot_clock_now() >= deadline) {
        kill(worker->pid, SIGKILL);
        worker->state = WORKER_SILENT;
        problem_set(&worker->problem, "%s did not answer within %.3g s", worker->name,
                    (double)allowed_ms / SECOND_MS);
    } else if (worker->state == WORKER_SILENT && boot_clock_now() >= deadline + DYING_MS) {
        worker->pid = 0;
    }
    if (worker->pid == 0)
        return 0;
    return worker->state == WORKER_RUNNING ? deadline : deadline + DYING_MS;
}

void workers_wait(struct worker_set *workers, int64_t timeout_ms)
{
    sigset_t sigchld;
    sigset_t before;

    /* Children of a process that ignores this signal cannot be waited for. */
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&sigchld);
    sigaddset(&sigchld, SIGCHLD);
    sigprocmask(SIG_BLOCK, &sigchld, &before);
    start_all(workers, &sigchld);
    for (;;) {
        int64_t next_ms = INT64_MAX;

        for (size_t i = 0; i < workers->count; i++) {
            const int64_t until_ms =
                workers->items[i].pid > 0 ? follow(&workers->items[i], timeout_ms) : 0;

            if (until_ms > 0 && until_ms < next_ms)
                next_ms = until_ms;
        }
        if (next_ms == INT64_MAX)
            break;
        await_child(&sigchld, next_ms);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void workers_free(struct worker_set *workers)
{
    for (size_t i = 0; i < workers->count; i++)
        if (workers->items[i].memory)
            munmap(workers->items[i].memory, workers->items[i].memory_size);
    workers->count = 0;
}
