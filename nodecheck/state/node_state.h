/* What one run leaves for the next. Times are boot_clock_now()'s, so they hold for one boot. */
#ifndef NODECHECK_STATE_NODE_STATE_H
#define NODECHECK_STATE_NODE_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nodecheck/base/node_finding.h"
#include "nodecheck/kernel/task_scan.h"
#include "nodecheck/klog/klog_source.h"
#include "nodecheck/settings/node_config.h"
#include "nodecheck/slurm/controller.h"
#include "nodecheck/state/gpu_history.h"

#define HOLDS_MAX 32
#define DISK_TARGETS_MAX 64
#define UNSAVED_EVENTS_MAX 16

/* A task as an earlier run saw it. */
struct task_history {
    int64_t tid;
    int64_t started_ms;
    int64_t progress; /* as in struct task */
    int64_t since_ms; /* when it was first seen with that progress */
    bool dying;
    union {
        bool overdue; /* a blocked task has been so for too long */
        bool busy;    /* a stray has lately used much of a core */
    };
};

struct task_histories {
    size_t count;
    struct task_history items[TASK_LIST_MAX];
};

/* A cause that drains the node until it reboots or an admin undrains it. */
struct hold {
    char check[CHECK_NAME_MAX];
    char cause[CAUSE_MAX];
    char message[MESSAGE_MAX];
    bool shown; /* it has stood in the node's reason, so an undrain acknowledges it */
};

struct holds {
    size_t count;
    struct hold items[HOLDS_MAX];
};

/* A finding that the admins have been told of. */
struct reported_finding {
    char check[CHECK_NAME_MAX];
    char verdict[VERDICT_NAME_MAX];
    char cause[CAUSE_MAX];
    bool momentary;
};

struct reported_list {
    size_t count;
    struct reported_finding items[FINDINGS_MAX];
};

struct drain_time {
    int64_t at_ms;
};

struct drain_times {
    size_t count;
    struct drain_time items[REPEATS_MOST];
};

/* "Kill task failed". */
struct kill_failure {
    bool open;           /* the node has not been in service since */
    int64_t reason_time; /* of Slurm's drain, as the controller dates it */
    int64_t evidence_ms; /* when the next two were recorded */
    char where[MESSAGE_MAX];
    struct process_info process;
    struct drain_times history; /* of such drains, the latest first */
};

/* The node was drained, undrained or asked to reboot. */
struct node_event {
    int64_t time; /* seconds since 1970 */
    char action[VERDICT_NAME_MAX];
    bool is_ours;
    struct reason reason; /* of an undrain: the one that it ended */
};

struct node_events {
    size_t count;
    struct node_event items[UNSAVED_EVENTS_MAX];
};

/* How far slurmd's log has been searched for failed prologs and epilogs, during our drain. */
struct epilog_watch {
    int64_t verified_ms;  /* the date by which none had failed; 0 if that is not known */
    int64_t look_back_ms; /* before it, for one that the controller had yet to hear of */
    int64_t log_offset;
};

struct mount_key {
    int64_t key; /* a hash of its device and its point */
};

struct mount_keys {
    size_t count;
    struct mount_key items[DISK_TARGETS_MAX];
};

struct gpu_allocation {
    int64_t key;   /* as in struct node_record */
    int64_t since; /* the date of the first run that saw it, in seconds */
};

struct node_state {
    char boot_id[40];
    char node[NODE_NAME_MAX]; /* as slurmd gave it */
    struct reason reason;     /* ours, when the node last had it */
    struct reason asked;      /* which a controller that then fell silent may have taken */
    struct reason foreign;    /* of somebody else's drain, which Slurm may since have overwritten */
    int64_t clean_runs;
    int64_t gpus_expected;
    bool may_reboot; /* the node has been in service since its last reboot, or request for one */
    struct klog_cursor cursor;
    struct kill_failure kill_failure;
    struct holds holds;
    struct task_histories blocked;
    struct task_histories logged; /* tasks that the kernel log showed hung in the driver */
    struct task_histories strays;
    struct reported_list reported;
    struct mount_keys writable;
    struct node_events events; /* not yet in the history file, whose disk may be full */
    struct epilog_watch epilog_watch;
    struct gpu_history gpu_history;
    struct gpu_allocation gpu_allocation;
};

/* Forgets what a reboot puts right or makes meaningless. */
void node_state_note_boot(struct node_state *state, const char *boot_id);

/*
 * The node is not drained. Unless we undrained it, an admin has acknowledged what it was held for.
 */
void node_state_note_in_service(struct node_state *state);

/* The node is drained, with this reason of ours. */
void node_state_note_drained(struct node_state *state, const struct reason *reason);

/* A full list gives up its oldest. */
void node_state_add_event(struct node_state *state, int64_t time, enum action action, bool is_ours,
                          const struct reason *reason);

/* NULL if that very thread was not seen. */
const struct task_history *task_histories_find(const struct task_histories *histories,
                                               const struct task *task);

/* Never NULL for as many tasks as a task scan holds. */
struct task_history *task_histories_add(struct task_histories *histories, const struct task *task,
                                        int64_t now_ms);

#endif
