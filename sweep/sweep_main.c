#include <stdlib.h>

#include "common/cli/command_set.h"
#include "common/problem.h"
#include "sweep/base/interrupt.h"
#include "sweep/commands/sweep_commands.h"
#include "sweep/measure/step_launch.h"

static const struct command commands[] = {
    {"run", sweep_run_main, "Start a sweep, as Slurm jobs or on this machine"},
    {"resume", sweep_resume_main, "Take the samples that are missing, or wait for those to come"},
    {"report", sweep_report_main, "Print the statistics, and write the plots and the HTML report"},
    {"compare", sweep_compare_main, "Say for each count which of two sweeps is faster"},
    {"batch", sweep_batch_main, NULL},
    {"task", task_main, NULL},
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
    static const struct command_set set = {
        .part = "sweep ",
        .summary = "Times a program over thread or rank counts, and plots its speed-up.",
        .examples =
            "\nExample:\n"
            "  conduct sweep run --name scaling --counts \"1 2 4 8 16\" --wait -- ./heat 4000\n",
        .commands = commands,
        .count = COUNT_OF(commands),
    };

    drop_slurm_defaults();
    const int status = command_set_run(&set, argc, argv);
    interrupt_reraise();
    return status;
}
