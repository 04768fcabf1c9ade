/* Running conduct and Slurm's commands: no shell, the account's environment, and a deadline. */
#ifndef WEB_BASE_TOOL_RUN_H
#define WEB_BASE_TOOL_RUN_H

#include <stdbool.h>

#include "common/text.h"
#include "web/base/web_account.h"

#define TOOL_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct tool_run {
    const char *const *argv;
    struct slice input;   /* its stdin */
    const char *folder;   /* where it runs; NULL for the root */
    const char *variable; /* one more for its environment, or NULL */
    int64_t seconds;      /* 0 for the usual 10 */

    /* The result, for tool_run_free(). */
    struct text output;
    struct text errors; /* also says why it could not start, or was stopped */
    bool timed_out;
};

/* Gives the exit status, or -1. At the deadline all that it started is killed. */
int tool_run(struct tool_run *run, const struct web_account *account);

void tool_run_free(struct tool_run *run);

#endif
