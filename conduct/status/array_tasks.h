/* Lists of an array's tasks, such as "1,4-10:2%3". */
#ifndef CONDUCT_STATUS_ARRAY_TASKS_H
#define CONDUCT_STATUS_ARRAY_TASKS_H

#include "conduct/status/lab_status.h"

/* `tasks` may be NULL. */
bool task_is_listed(int64_t task, const char *tasks);

/*
 * Lets one shown task stand for the others of its array that wait for the same, or that run without
 * GPUs, and hides those. Fails only for want of memory.
 */
int array_tasks_fold(struct lab_status *status);

#endif
