#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli/arguments.h"
#include "common/cli/terminal.h"
#include "common/text.h"
#include "sweep/base/interrupt.h"
#include "sweep/commands/sweep_commands.h"
#include "sweep/measure/step_launch.h"

static const char help[] =
    "Usage: conduct sweep COMMAND [OPTION...]\n"
    "\n"
    "Times a program over thread or rank counts, and plots its speed-up.\n"
    "\n"
    "  run      Start a sweep, as Slurm jobs or on this machine\n"
    "  resume   Take the samples that are missing, or wait for those to come\n"
    "  report   Print the statistics, and write the plots and the HTML report\n"
    "  compare  Say for each count which of two sweeps is faster\n"
    "\n"
    "`conduct sweep COMMAND --help` gives a command's options.\n"
    "\n"
    "Example:\n"
    "  conduct sweep run --name scaling --counts \"1 2 4 8 16\" --wait -- ./heat 4000\n";

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"run", sweep_run_main},         {"resume", sweep_resume_main}, {"report", sweep_report_main},
    {"compare", sweep_compare_main}, {"batch", sweep_batch_main},   {"task", task_main},
};

/* A user's defaults for squeue would hide the sweep's jobs, and those for sbatch would block. */
static void drop_slurm_defaults(void)
{
    static const char *const names[] = {
        "SQUEUE_ACCOUNT", "SQUEUE_LICENSES", "SQUEUE_NAMES",     "SQUEUE_PARTITION", "SQUEUE_QOS",
        "SQUEUE_STATES",  "SQUEUE_USERS",    "SBATCH_ARRAY_INX", "SBATCH_WAIT",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        unsetenv(names[i]);
}

int main(int argc, char **argv)
{
    char name[32];

    /* A caller that ignores it passes that on, and no child's exit status could be read. */
    signal(SIGCHLD, SIG_DFL);
    drop_slurm_defaults();
    if (argc < 2) {
        fputs(help, stderr);
        return STATUS_TROUBLE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        fputs(help, stdout);
        return terminal_finish(STATUS_YES);
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        (void)snprintf(name, sizeof(name), "sweep %s", commands[i].name);
        argv[1] = name;

        const int status = terminal_finish(commands[i].run(argc - 1, argv + 1));
        interrupt_reraise();
        return status;
    }
    return terminal_complain("%s is not a command of conduct sweep. See `conduct sweep --help`.",
                             text_excerpt(argv[1]).text);
}
