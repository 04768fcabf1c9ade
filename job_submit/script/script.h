/* The simple commands of a shell script, found without running it, in time linear in its size. */
#ifndef JOB_SUBMIT_SCRIPT_SCRIPT_H
#define JOB_SUBMIT_SCRIPT_SCRIPT_H

#include "job_submit/script/scanner.h"

#define SCRIPT_MOST_NEEDLES 8

/*
 * Calls `visit` with each command whose text contains one of the needles, in order, until it
 * returns false. There are at most SCRIPT_MOST_NEEDLES, and a script that has none of them costs
 * one memmem() for each. Allocates nothing, so `visit` may longjmp.
 */
void script_each_command(struct slice script, const char *const *needles, size_t needle_count,
                         bool (*visit)(const struct script_command *command, void *data),
                         void *data);

#endif
