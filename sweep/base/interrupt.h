/* Signals, turned into flags so that a sweep can end in good order. */
#ifndef SWEEP_BASE_INTERRUPT_H
#define SWEEP_BASE_INTERRUPT_H

#include <stdbool.h>
#include <sys/types.h>

/* From now on SIGINT and SIGTERM are only noted, and losing the terminal ends nothing. */
void interrupt_catch(void);

/* The SIGINT or SIGTERM that has come, or 0. */
int interrupt_signal(void);

/* Whether this process has been stopped and continued since the last call. */
bool interrupt_take_continue(void);

/* Names whom an interruption ends, as for kill(), or 0: SIGTERM the first time, then SIGKILL. */
void interrupt_forward_to(pid_t target);

/* Ends this process by the signal that has come, if any, as a calling shell expects. */
void interrupt_reraise(void);

#endif
