/* The simple commands of a shell script, found without running it, in time linear in its size. */
#ifndef JOB_SUBMIT_SCRIPT_SCRIPT_H
#define JOB_SUBMIT_SCRIPT_SCRIPT_H

#include <stdbool.h>
#include <stddef.h>

#include "common/slice.h"

#define SCRIPT_MOST_WORDS 64
#define SCRIPT_MOST_NEEDLES 8

/*
 * Commands end at an unquoted line end, ';', '&', '|', '(' or ')'; a backslash joins lines.
 * Comments and the bodies of here-documents hold no commands. Quotes, $(...), ${...}, backquotes
 * and redirections such as 2>&1 stay inside their word. A quote that is never closed takes the
 * rest of the script, as it does in the shell.
 */
struct script_command {
    int line;                              /* where it starts, from 1 */
    struct slice text;                     /* as written */
    struct slice words[SCRIPT_MOST_WORDS]; /* as written, with their quotes */
    size_t word_count;                     /* further words are only in `text` */
};

/*
 * Calls `visit` with each command whose text contains one of the needles, in order, until it
 * returns false. There are at most SCRIPT_MOST_NEEDLES, and a script that has none of them costs
 * one memmem() for each. Allocates nothing, so `visit` may longjmp.
 */
void script_each_command(struct slice script, const char *const *needles, size_t needle_count,
                         bool (*visit)(const struct script_command *command, void *data),
                         void *data);

#endif
