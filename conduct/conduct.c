#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/command_set.h"
#include "common/cli/terminal.h"
#include "conduct/subcommands.h"

/* Runs conduct-NAME, a program of its own that is installed beside this one. */
static int exec_part(int argc, char **argv)
{
    char self[PATH_MAX] = "";
    char path[PATH_MAX];

    (void)argc;
    if (readlink("/proc/self/exe", self, sizeof(self) - 1) < 0)
        return terminal_complain("Cannot find this program's folder: %s.", strerror(errno));
    (void)snprintf(path, sizeof(path), "%s/conduct-%s", dirname(self), argv[0]);
    execv(path, argv);
    return terminal_complain("Cannot run %s: %s. Is that part installed?", path, strerror(errno));
}

static const struct command commands[] = {
    {"status", status_main, "Show the cards, who holds them, and what each job waits for"},
    {"usage", usage_main, "Show how your recent jobs used their GPUs, and what to ask for next"},
    {"check", check_main, "Show what the rules would do with a job, without submitting it"},
    {"rules", rules_main, "Print the rules in force, and why they exist"},
    {"grant", grant_main, "List, add or end the grants that give some people more for a time"},
    {"sweep", exec_part, "Time a program over thread or rank counts, and plot its speed-up"},
    {"data", exec_part, "Find a dataset in the lab's register, or find those stored twice"},
    {"web", exec_part, "Serve a page on which to write, check, submit and follow jobs"},
    {"test", test_main, "Run the examples beside each policy"},
    {"replay", replay_main, "Show which logged jobs other policies would decide differently"},
    {"report", report_main, "Sum up refusals, exceptions and GPU-hours"},
    {"doctor", doctor_main, "Find faults in the set-up, before a restart"},
    {"slurm-conf", slurm_conf_main, "Print the lines that slurm.conf needs"},
    {"snapshot", snapshot_main, "Save the cluster's partitions and nodes, for check and test"},
};

int main(int argc, char **argv)
{
    static const struct command_set set = {
        .part = "",
        .summary = "Tries, tests and explains the rules that Slurm applies to every job.",
        .examples =
            "The settings are in conduct.conf, beside the slurm.conf that SLURM_CONF names.\n"
            "\n"
            "Examples:\n"
            "  conduct check --gpus=2 --time=1:00:00 --mem=16G train.sh\n"
            "  conduct rules gpu-limit\n",
        .commands = commands,
        .count = COUNT_OF(commands),
    };

    return command_set_run(&set, argc, argv);
}
