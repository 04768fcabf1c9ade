/* The subcommands of `conduct sweep`. Each has its full name in argv[0], and gives its status. */
#ifndef SWEEP_COMMANDS_SWEEP_COMMANDS_H
#define SWEEP_COMMANDS_SWEEP_COMMANDS_H

#include <stdbool.h>

int sweep_run_main(int argc, char **argv);
int sweep_resume_main(int argc, char **argv);
int sweep_report_main(int argc, char **argv);
int sweep_compare_main(int argc, char **argv);

/* `conduct-sweep batch NUMBER [last]`, in the sweep's folder: the script of each job. */
int sweep_batch_main(int argc, char **argv);

/* What to do with a sweep's samples. */
struct report_request {
    const char *path;
    const char *trim;
    const char *peak;
    const char *out; /* where its files go, if not into the sweep's folder */
    const char *mail;
    enum {
        SHOW_TABLES,
        SHOW_JSON,
        SHOW_NOTHING
    } show;
    bool needs_all; /* a missing sample counts as a failed one */
};

/* Gives the exit status, and says what went wrong. */
int sweep_report(const struct report_request *request);

#endif
