/* A command line split as a shell splits it, with quotes and backslashes but no expansion. */
#ifndef COMMON_CLI_SHELL_WORDS_H
#define COMMON_CLI_SHELL_WORDS_H

#include "common/arena.h"

/* The list ends with NULL. A word that starts with a bare '#' ends the line. */
const char **words_split(const char *line, struct arena *arena, struct problem *problem);

#endif
