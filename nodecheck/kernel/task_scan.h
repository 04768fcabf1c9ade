/* One pass over every thread, which serves all the checks that look at processes. */
#ifndef NODECHECK_KERNEL_TASK_SCAN_H
#define NODECHECK_KERNEL_TASK_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/problem.h"
#include "nodecheck/base/node_finding.h"
#include "nodecheck/kernel/kernel_stack.h"
#include "nodecheck/kernel/task_job.h"

#define TASK_LIST_MAX 256
#define DAEMONS_MAX 64

struct task {
    int64_t pid;
    int64_t tid;
    int64_t uid;
    int64_t started_ms;
    int64_t progress; /* context switches of a blocked thread; CPU milliseconds of a stray */
    int64_t age_ms;   /* of a stray */
    bool dying;       /* killed or exiting */
    bool running;
    bool holds_gpu;
    char name[64];
    struct task_job job;
    struct kernel_stack stack;
};

struct task_list {
    size_t count;
    struct task items[TASK_LIST_MAX];
};

struct wanted_daemon {
    const char *name;
    const char *user; /* NULL for any */
};

struct found_daemon {
    int64_t pid; /* 0 if it is not running */
    bool is_user_unknown;
};

struct task_scan {
    struct found_daemon daemons[DAEMONS_MAX]; /* in the order of the request */
    int64_t threads;
    int64_t reading;          /* the pid that the pass has reached */
    struct task_list blocked; /* in state D, or dying; half is kept for those that blame a GPU */
    struct task_list strays;  /* users' processes in no job, with a GPU or much CPU time */
};

struct task_scan_request {
    const char *proc_root;
    bool wants_blocked;
    bool wants_strays;
    int64_t least_uid;
    int64_t least_cpu_ms;
    size_t daemon_count;
    struct wanted_daemon daemons[DAEMONS_MAX];
};

/* `scan` starts as zeros. This can block, on a process that hangs while it starts a program. */
int task_scan_run(const struct task_scan_request *request, struct task_scan *scan,
                  struct problem *problem);

/* Whether a blocked task is the driver's doing, should it stay so. */
bool task_blames_gpu(const struct task *task);

struct task_label {
    char text[160];
};

/* "in the NVIDIA driver, at nv_close [nvidia]" */
struct task_label task_location(const struct task *task);

#endif
