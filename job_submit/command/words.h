/* A command line split as a shell splits it, with quotes and backslashes but no expansion. */
#ifndef COMMAND_WORDS_H
#define COMMAND_WORDS_H

#include "job_submit/facts/arena.h"

/* The list ends with NULL. A word that starts with a bare '#' ends the line. */
const char **words_split(const char *line, struct arena *arena, struct problem *problem);

#endif
