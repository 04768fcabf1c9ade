/* Runs a program that can open no network connection, and keeps what it prints. */
#ifndef CONDUCT_CLIENT_OFFLINE_EXEC_H
#define CONDUCT_CLIENT_OFFLINE_EXEC_H

#include "common/slice.h"
#include "common/text.h"

struct offline_exec {
    const char *path;
    const char *const *argv, *const *env;
    const char *input; /* NULL for our own stdin */

    struct text output, errors;
    int status; /* as from waitpid() */
};

/* Fails only if the program could not be started. The caller frees both texts. */
int offline_exec_run(struct offline_exec *run, struct problem *problem);

/* A file in memory that the program inherits. Gives its descriptor, or -1. */
int offline_exec_file(struct slice content, struct problem *problem);

#endif
