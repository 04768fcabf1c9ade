/* A program whose first argument names a command, as in `conduct check` or `conduct data find`. */
#ifndef COMMON_CLI_COMMAND_SET_H
#define COMMON_CLI_COMMAND_SET_H

#include <stddef.h>

#define COMMAND_SET_MOST 32

struct command {
    const char *name;
    int (*run)(int argc, char **argv); /* argv[0] is its name, after the part's */
    const char *summary;               /* NULL for one that only the program itself runs */
};

struct command_set {
    const char *part; /* "data " for `conduct data`, and "" for conduct itself */
    const char *summary;
    const char *examples; /* and whatever else ends the help */
    const struct command *commands;
    size_t count;
};

/* Takes main()'s arguments, and runs a command or prints the help. Gives the exit status. */
int command_set_run(const struct command_set *set, int argc, char **argv);

#endif
