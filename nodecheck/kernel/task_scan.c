#include "nodecheck/kernel/task_scan.h"

#include <linux/magic.h>
#include <pwd.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/kernel/nvidia_proc.h"

#define NOBODY_UID 65534
#define KTHREADD_PID 2

/* So that one process with thousands of blocked threads cannot crowd out the others. */
#define THREADS_PER_PROCESS_MOST 4

struct scan_state {
    const struct task_scan_request *request;
    struct task_scan *scan;
    int root;
    bool is_procfs; /* and not a copy, whose owners and counts of threads mean nothing */
    int64_t uptime_ms;
    size_t blameless; /* how many of the blocked tasks do not blame a GPU */
};

/* The blocked threads of one process, by where they wait. */
struct blocked_threads {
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

static struct task task_from(struct proc_thread thread, const struct thread_stat *stat,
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

    FIXED_PRINTF(task.name, "%s", status->name);
    return task;
}

/* Threads share their files, of which there may be very many. */
static bool holds_gpu(struct blocked_threads *process, struct proc_thread thread)
{
    if (!process->gpu_is_known)
        process->holds_gpu = procfs_holds_gpu(thread) ||
                             procfs_holds_gpu((struct proc_thread){thread.root, thread.pid, 0});
    process->gpu_is_known = true;
    return process->holds_gpu;
}

/* stat costs half of what status does, and rules out nearly every thread. */
static void visit_thread(struct blocked_threads *process, struct proc_thread thread,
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
static bool find_fuse_sleeper(struct proc_thread thread, struct kernel_stack *stack)
{
    DIR *folder = procfs_open_folder((struct proc_thread){thread.root, thread.pid, 0}, "task");
    bool found = false;

    if (!folder)
        return false;
    while (!found && (thread.tid = procfs_next_number(folder)) >= 0) {
        procfs_stack(thread, stack);
        found = string_starts_with(stack->where, "request_wait_answer");
    }
    closedir(folder);
    return found;
}

/* A thread on a dead filesystem can hold the lock on the memory that all its siblings need. */
static void excuse_by_sibling(const struct scan_state *pass, const struct blocked_threads *process,
                              struct task *task)
{
    struct kernel_stack sibling;

    if (!task_blames_gpu(task) ||
        (task->stack.place == PLACE_DRIVER && !strstr(task->stack.frames, "rwsem_down")))
        return;
    if (process->counts[PLACE_ELSEWHERE] > 0)
        sibling = process->threads[PLACE_ELSEWHERE][0].stack;
    else if (!find_fuse_sleeper((struct proc_thread){pass->root, task->pid, 0}, &sibling))
        return;
    task->stack.place = PLACE_ELSEWHERE;
    FIXED_PRINTF(task->stack.where, "%s", sibling.where);
}

static void keep_blocked(struct scan_state *pass, struct task *task)
{
    struct task_list *blocked = &pass->scan->blocked;

    if (blocked->count == TASK_LIST_MAX ||
        (!task_blames_gpu(task) && pass->blameless++ >= TASK_LIST_MAX / 2))
        return;
    task->job = task_job_find((struct proc_thread){pass->root, task->pid, task->tid});
    blocked->items[blocked->count++] = *task;
}

static void visit_siblings(struct scan_state *pass, struct blocked_threads *process, int64_t pid)
{
    DIR *folder = procfs_open_folder((struct proc_thread){pass->root, pid, 0}, "task");

    if (!folder)
        return;
    for (int64_t tid; (tid = procfs_next_number(folder)) >= 0;) {
        const struct proc_thread thread = {pass->root, pid, tid};
        struct thread_stat stat;

        if (tid == pid)
            continue;
        pass->scan->threads++;
        procfs_stat(thread, &stat);
        visit_thread(process, thread, &stat);
    }
    closedir(folder);
}

static void note_stray(struct scan_state *pass, struct proc_thread leader,
                       const struct thread_stat *stat)
{
    const struct proc_thread whole = {leader.root, leader.pid, 0};
    struct task_list *strays = &pass->scan->strays;
    struct thread_status status;

    if (pass->is_procfs && procfs_owner(whole) < pass->request->least_uid)
        return;
    if (strays->count == TASK_LIST_MAX || !procfs_status(leader, &status) ||
        status.uid < pass->request->least_uid || status.uid == NOBODY_UID ||
        task_job_find(leader).in_job)
        return;

    struct task task = task_from(leader, stat, &status);

    task.progress = stat->cpu_ms;
    task.age_ms = pass->uptime_ms - stat->started_ms;
    task.holds_gpu = procfs_holds_gpu(whole);
    if (task.holds_gpu || stat->cpu_ms >= pass->request->least_cpu_ms)
        strays->items[strays->count++] = task;
}

static void note_daemon(struct scan_state *pass, struct proc_thread leader,
                        const struct thread_stat *stat)
{
    for (size_t i = 0; i < pass->request->daemon_count; i++) {
        const struct wanted_daemon *wanted = &pass->request->daemons[i];
        struct found_daemon *found = &pass->scan->daemons[i];
        struct thread_status status;

        if (found->pid || found->is_user_unknown ||
            strncmp(wanted->name, stat->name, PROCESS_NAME_MOST) != 0 ||
            (stat->state == 'Z' && stat->threads <= 1))
            continue;

        const struct passwd *account = wanted->user ? getpwnam(wanted->user) : NULL;

        found->is_user_unknown = wanted->user && !account;
        if (!wanted->user ||
            (account && procfs_status(leader, &status) && status.uid == account->pw_uid))
            found->pid = leader.pid;
    }
}

static void visit_process(struct scan_state *pass, int64_t pid)
{
    const struct proc_thread leader = {pass->root, pid, pid};
    struct thread_stat stat;
    struct blocked_threads process;

    /* Clearing the threads too would cost more than reading most processes. */
    memset(&process, 0, offsetof(struct blocked_threads, threads));
    pass->scan->reading = pid;
    pass->scan->threads++;
    /* The shorter path costs less, and what it says of the state is the leader's. */
    procfs_stat((struct proc_thread){pass->root, pid, 0}, &stat);
    note_daemon(pass, leader, &stat);
    if (pass->request->wants_blocked)
        visit_thread(&process, leader, &stat);
    if (pass->request->wants_blocked && !stat.of_kernel && !(pass->is_procfs && stat.threads == 1))
        visit_siblings(pass, &process, pid);
    for (size_t place = PLACE_COUNT; place-- > 0;) {
        for (size_t i = 0; i < process.counts[place]; i++) {
            excuse_by_sibling(pass, &process, &process.threads[place][i]);
            keep_blocked(pass, &process.threads[place][i]);
        }
    }
    if (!stat.of_kernel && pass->request->wants_strays)
        note_stray(pass, leader, &stat);
}

/* The clock by which that tree's processes started. */
static int64_t read_uptime(const char *proc_root)
{
    struct text content = {0};
    int64_t seconds = 0;

    procfs_read_system(proc_root, "uptime", &content);

    const char *cursor = text_string(&content);
    bool is_known = string_number(&cursor, &seconds) && seconds < INT32_MAX;

    text_free(&content);
    return is_known ? (seconds + 1) * SECOND_MS : boot_clock_now();
}

/*
 * Most processes are the kernel's own threads, which matter only in the NVIDIA driver or as daemons
 * such as nfsd. They are the children of kthreadd, which lists them by age, so nearly by pid.
 */
static void list_kernel_threads(const struct scan_state *pass, struct text *pids)
{
    struct thread_stat stat;

    if (pass->is_procfs && procfs_stat((struct proc_thread){pass->root, KTHREADD_PID, 0}, &stat) &&
        stat.of_kernel)
        procfs_read_system(pass->request->proc_root, "2/task/2/children", pids);
}

/* Moves on through that list. A thread that is out of order in it is simply not skipped. */
static bool is_listed(const char **pids, int64_t pid)
{
    int64_t listed = 0;

    for (const char *next = *pids; string_number(&next, &listed) && listed < pid; *pids = next)
        string_skip(&next, " ");
    return listed == pid;
}

static bool lacks_daemon(const struct scan_state *pass)
{
    for (size_t i = 0; i < pass->request->daemon_count; i++)
        if (!pass->scan->daemons[i].pid && !pass->scan->daemons[i].is_user_unknown)
            return true;
    return false;
}

int task_scan_run(const struct task_scan_request *request, struct task_scan *scan,
                  struct problem *problem)
{
    DIR *folder = opendir(request->proc_root);

    if (!folder)
        return problem_set_errno(problem, "cannot list %s", request->proc_root);

    struct statfs filesystem;
    struct scan_state pass = {
        .request = request,
        .scan = scan,
        .root = dirfd(folder),
        .is_procfs =
            fstatfs(dirfd(folder), &filesystem) == 0 && filesystem.f_type == PROC_SUPER_MAGIC,
        .uptime_ms = read_uptime(request->proc_root),
    };
    struct text skipped = {0};
    int64_t pid;

    if (!request->wants_blocked || !nvidia_proc_has_driver(request->proc_root))
        list_kernel_threads(&pass, &skipped);
    for (const char *next = text_string(&skipped);
         (request->wants_blocked || request->wants_strays || lacks_daemon(&pass)) &&
         (pid = procfs_next_number(folder)) >= 0;)
        if (!is_listed(&next, pid))
            visit_process(&pass, pid);
    for (const char *next = text_string(&skipped);
         lacks_daemon(&pass) && string_number(&next, &pid); string_skip(&next, " "))
        visit_process(&pass, pid);
    text_free(&skipped);
    closedir(folder);
    return 0;
}

struct task_label task_location(const struct task *task)
{
    const struct kernel_stack *stack = &task->stack;
    struct task_label label;

    if (stack->place == PLACE_DRIVER)
        FIXED_PRINTF(label.text, "in the NVIDIA driver, at %s", stack->where);
    else if (stack->place == PLACE_ELSEWHERE)
        FIXED_PRINTF(label.text, "at %s, which is no fault of a GPU", stack->where);
    else
        FIXED_PRINTF(label.text, "in the kernel%s", task->holds_gpu ? ", with a GPU open" : "");
    return label;
}
