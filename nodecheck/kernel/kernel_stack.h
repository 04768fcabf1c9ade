/* Kernel stacks, from /proc or from the log, and whom they blame. */
#ifndef NODECHECK_KERNEL_KERNEL_STACK_H
#define NODECHECK_KERNEL_KERNEL_STACK_H

#include <stdbool.h>

#include "nodecheck/base/node_finding.h"

/*
 * The innermost frame that tells decides. A driver that was asked to read a page of a dead
 * filesystem is on the stack, but is not what the task waits for.
 */
enum stack_place {
    PLACE_UNKNOWN,
    PLACE_DRIVER,
    PLACE_ELSEWHERE, /* on a filesystem, or on something else that a user controls */
    PLACE_COUNT,
};

/* Starts as {0}. */
struct kernel_stack {
    enum stack_place place;
    char where[96];  /* the frame that decided */
    bool in_call;    /* in a system call or page fault of its own, and not in its exit */
    bool is_listing; /* set by the caller once frames are due: they then need no offsets */
    char frames[STACK_MAX];
};

/* Takes a line such as "[<0>] nv_close+0x1a/0x90 [nvidia]". Returns whether it is a frame. */
bool stack_add_line(struct kernel_stack *stack, const char *line);

/* For a task whose stack cannot be read: the bare name of the function in which it waits. */
void stack_add_wchan(struct kernel_stack *stack, const char *symbol);

#endif
