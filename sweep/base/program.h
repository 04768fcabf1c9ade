/* Finding other programs, and running them to their end. */
#ifndef SWEEP_BASE_PROGRAM_H
#define SWEEP_BASE_PROGRAM_H

#include <stdbool.h>
#include <sys/resource.h>

#include "common/problem.h"
#include "common/text.h"

/* Where a shell would find it, for the caller to free. NULL if it is no executable file. */
char *program_find(const char *name);

/* The path of conduct-sweep itself. */
const char *program_self(void);

enum program_group {
    GROUP_SHARED,
    GROUP_OWN,    /* an interruption ends all that it started */
    GROUP_KILLED, /* and so does its own end */
};

struct program_setup {
    int input; /* or -1, for nothing to read */
    int output;
    int errors;
    enum program_group group;
};

/* Gives the status as waitpid() does, or -1 if it cannot start. `usage` may be NULL. */
int program_run(char *const *argv, struct program_setup setup, struct rusage *usage,
                struct problem *problem);

/*
 * Runs a tool, and adds its stdout to `output`, which may be NULL. If it fails, the problem
 * quotes its stderr. With `errors`, all of its stderr is added there too.
 */
int program_ask(char *const *argv, int input, struct text *output, struct text *errors,
                struct problem *problem);

/* A file without a name that holds these bytes, to be read from its start. -1 on failure. */
int program_buffer(const char *bytes, size_t length, struct problem *problem);

/* Adds all that such a file holds to `text`, which may be NULL, and closes it. */
void program_drain(int buffer, struct text *text);

#endif
