#include "nodecheck/kernel/task_scan.h"

#include <limits.h>
#include <unistd.h>

#include "common/file.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"

#define NOBODY_UID 65534

/* So that one process with thousands of blocked threads cannot crowd out the others. */
#define THREADS_PER_PROCESS_MOST 4

struct pass {
    const struct census_request *request;
    struct census *census;
    int root;
    int64_t uptime_ms;
    size_t blameless; /* how many of the blocked tasks do not blame a GPU */
};

/* The blocked threads of one process, by where they wait. */
struct process {
    bool gpu_is_known;
    bool holds_gpu;
    size_t counts[PLACE_COUNT];
    struct task threads[PLACE_COUNT][THREADS_PER_PROCESS_MOST];
};

bool task_blames_gpu(const struct task *task)
{
    /* A call that shows no frame of the driver is no call to it, whatever lock it waits for. */
    if (task->stack.place == PLACE_UNKNOWN)
        return task->dying && task->holds_gpu && !task->stack.in_call;
    return task->stack.place == PLACE_DRIVER;
}

static struct task task_from(struct thread thread, const struct thread_stat *stat,
                             const struct thread_status *status)
{
    struct task task = {
        .pid = thread.pid,
        .tid = thread.tid,
        .uid = status->uid,
        .started_ms = stat->started_ms,
        .progress = status->switches,
        .dying = status->killed || stat->exiting,
        .running = status->state == 'R',
    };

    FIELD_SET(task.name, "%s", status->name);
    return task;
}

/* Threads share their files, of which there may be very many. */
static bool holds_gpu(struct process *process, struct thread thread)
{
    if (!process->gpu_is_known)
        process->holds_gpu = procfs_holds_gpu(thread) ||
                             procfs_holds_gpu((struct thread){thread.root, thread.pid, 0});
    process->gpu_is_known = true;
    return process->holds_gpu;
}

/* stat costs half of what status does, and rules out nearly every thread. */
static void visit_thread(struct process *process, struct thread thread,
                         const struct thread_stat *stat)
{
    struct thread_status status;

    if ((stat->state && stat->state != 'D' && stat->state != 'R') ||
        !procfs_status(thread, &status))
        return;

    struct task task = task_from(thread, stat, &status);

    if (status.state != 'D' && !(task.running && task.dying))
        return;
    procfs_stack(thread, &task.stack);
    /* Some of the kernel's own threads idle in D. */
    if (stat->of_kernel && task.stack.place != PLACE_DRIVER)
        return;
    task.holds_gpu = task.dying && holds_gpu(process, thread);
    if (process->counts[task.stack.place] < THREADS_PER_PROCESS_MOST)
        process->threads[task.stack.place][process->counts[task.stack.place]++] = task;
}

/* Until it is signalled, a thread that waits for FUSE sleeps in state S like any idle one. */
static bool find_fuse_sleeper(struct thread thread, struct stack *stack)
{
    DIR *folder = procfs_open_folder((struct thread){thread.root, thread.pid, 0}, "task");
    bool found = false;

    if (!folder)
        return false;
    while (!found && (thread.tid = procfs_next_number(folder)) >= 0) {
        procfs_stack(thread, stack);
        found = field_starts_with(stack->where, "request_wait_answer");
    }
    closedir(folder);
    return found;
}

/* A thread on a dead filesystem can hold the lock on the memory that all its siblings need. */
static void excuse_by_sibling(const struct pass *pass, const struct process *process,
                              struct task *task)
{
    struct stack sibling;

    if (!task_blames_gpu(task) ||
        (task->stack.place == PLACE_DRIVER && !strstr(task->stack.frames, "rwsem_down")))
        return;
    if (process->counts[PLACE_ELSEWHERE] > 0)
        sibling = process->threads[PLACE_ELSEWHERE][0].stack;
    else if (!find_fuse_sleeper((struct thread){pass->root, task->pid, 0}, &sibling))
        return;
    task->stack.place = PLACE_ELSEWHERE;
    FIELD_SET(task->stack.where, "%s", sibling.where);
}

static void keep_blocked(struct pass *pass, struct task *task)
{
    struct task_list *blocked = &pass->census->blocked;

    if (blocked->count == CENSUS_TASKS_MAX ||
        (!task_blames_gpu(task) && pass->blameless++ >= CENSUS_TASKS_MAX / 2))
        return;
    task->job = job_of((struct thread){pass->root, task->pid, task->tid});
    blocked->items[blocked->count++] = *task;
}

static void keep_process(struct pass *pass, struct process *process)
{
    for (size_t place = PLACE_COUNT; place-- > 0;) {
        for (size_t i = 0; i < process->counts[place]; i++) {
            excuse_by_sibling(pass, process, &process->threads[place][i]);
            keep_blocked(pass, &process->threads[place][i]);
        }
    }
}

static void visit_siblings(struct pass *pass, struct process *process, int64_t pid)
{
    DIR *folder = procfs_open_folder((struct thread){pass->root, pid, 0}, "task");

    if (!folder)
        return;
    for (int64_t tid; (tid = procfs_next_number(folder)) >= 0;) {
        const struct thread thread = {pass->root, pid, tid};
        struct thread_stat stat;

        if (tid == pid)
            continue;
        pass->census->threads++;
        procfs_stat(thread, &stat);
        visit_thread(process, thread, &stat);
    }
    closedir(folder);
}

static void consider_outsider(struct pass *pass, struct thread leader,
                              const struct thread_stat *stat)
{
    const struct thread whole = {leader.root, leader.pid, 0};
    struct task_list *outsiders = &pass->census->outsiders;
    struct thread_status status;

    if (outsiders->count == CENSUS_TASKS_MAX || !procfs_status(leader, &status) ||
        status.uid < pass->request->least_uid || status.uid == NOBODY_UID || job_of(leader).in_job)
        return;

    struct task task = task_from(leader, stat, &status);

    task.progress = stat->cpu_ms;
    task.age_ms = pass->uptime_ms - stat->started_ms;
    task.holds_gpu = procfs_holds_gpu(whole);
    if (task.holds_gpu || stat->cpu_ms >= pass->request->least_cpu_ms)
        outsiders->items[outsiders->count++] = task;
}

static void visit_process(struct pass *pass, int64_t pid)
{
    const struct thread leader = {pass->root, pid, pid};
    struct thread_stat stat;
    struct process process;

    /* Clearing the threads too would cost more than reading most processes. */
    memset(&process, 0, offsetof(struct process, threads));
    pass->census->reading = pid;
    pass->census->threads++;
    /* The shorter path costs less, and what it says of the state is the leader's. */
    procfs_stat((struct thread){pass->root, pid, 0}, &stat);
    visit_thread(&process, leader, &stat);
    if (!stat.of_kernel)
        visit_siblings(pass, &process, pid);
    keep_process(pass, &process);
    if (!stat.of_kernel && pass->request->wants_outsiders)
        consider_outsider(pass, leader, &stat);
}

/* The clock by which that tree's processes started. */
static int64_t read_uptime(const char *proc_root)
{
    char path[PATH_MAX];
    struct text content = {0};
    int64_t seconds = 0;

    FIELD_SET(path, "%s/uptime", proc_root);
    file_read(path, PATH_MAX, &content, NULL);

    const char *cursor = text_string(&content);
    bool is_known = field_number(&cursor, &seconds) && seconds < INT32_MAX;

    text_free(&content);
    return is_known ? (seconds + 1) * SECOND_MS : clock_now();
}

int census_take(const struct census_request *request, struct census *census,
                struct problem *problem)
{
    DIR *folder = opendir(request->proc_root);

    if (!folder)
        return problem_set_errno(problem, "cannot list %s", request->proc_root);

    struct pass pass = {request, census, dirfd(folder), read_uptime(request->proc_root), 0};

    for (int64_t pid; (pid = procfs_next_number(folder)) >= 0;)
        visit_process(&pass, pid);
    closedir(folder);
    return 0;
}

struct task_label task_whereabouts(const struct task *task)
{
    const struct stack *stack = &task->stack;
    struct task_label label;

    if (stack->place == PLACE_DRIVER)
        FIELD_SET(label.text, "in the NVIDIA driver, at %s", stack->where);
    else if (stack->place == PLACE_ELSEWHERE)
        FIELD_SET(label.text, "at %s, which is no fault of a GPU", stack->where);
    else
        FIELD_SET(label.text, "in the kernel%s", task->holds_gpu ? ", with a GPU open" : "");
    return label;
}
