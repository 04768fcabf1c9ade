/*
 * The files of one thread. Never cmdline, environ or maps: those wait for the process's memory,
 * which a hung task may hold for ever. A thread may vanish at any moment, and then reads as absent.
 */
#ifndef NODECHECK_KERNEL_PROCFS_H
#define NODECHECK_KERNEL_PROCFS_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/text.h"
#include "nodecheck/kernel/kernel_stack.h"

struct proc_thread {
    int root; /* the open proc folder */
    int64_t pid;
    int64_t tid; /* 0 for the process as a whole */
};

struct thread_stat {
    char name[64];
    char state;
    int64_t parent;
    int64_t threads;
    bool exiting;
    bool of_kernel;
    int64_t cpu_ms;
    int64_t started_ms; /* since boot; tells a thread from a later one with its id */
};

struct thread_status {
    char name[64];
    char state;
    int64_t uid;
    bool killed;      /* SIGKILL is pending */
    int64_t switches; /* grows whenever the thread runs */
};

/* Adds a file of /proc or /sys that is no thread's, such as "uptime". False if it cannot be read.
 */
bool procfs_read_system(const char *root, const char *file, struct text *content);

/* Gives "" and false if the file cannot be read. What does not fit is cut off. */
bool procfs_read(struct proc_thread thread, const char *file, char *content, size_t size);

bool procfs_stat(struct proc_thread thread, struct thread_stat *stat);
bool procfs_status(struct proc_thread thread, struct thread_status *status);
void procfs_stack(struct proc_thread thread, struct kernel_stack *stack);

/* The effective uid of a process, far cheaper than its status. -1 if it is gone. */
int64_t procfs_owner(struct proc_thread process);

/* Whether it has a GPU open, not merely the driver's control device. */
bool procfs_holds_gpu(struct proc_thread thread);

/* "task" or "fd". NULL if it cannot be listed. */
DIR *procfs_open_folder(struct proc_thread thread, const char *name);

/* The next entry whose name is a number, or -1 at the end. */
int64_t procfs_next_number(DIR *folder);

bool procfs_parse_stat(const char *content, struct thread_stat *stat);
bool procfs_parse_status(const char *content, struct thread_status *status);

#endif
