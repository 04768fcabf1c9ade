#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/arguments.h"
#include "common/cli/terminal.h"
#include "common/settings/settings.h"
#include "common/text.h"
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

static const struct subcommand {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} subcommands[] = {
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

static void print_help(FILE *stream)
{
    fputs("Usage: conduct COMMAND [OPTION...]\n"
          "\n"
          "Tries, tests and explains the rules that Slurm applies to every job.\n"
          "\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(stream, "  %-12s%s\n", subcommands[i].name, subcommands[i].summary);
    fputs("\n"
          "`conduct COMMAND --help` gives a command's options. The settings are in conduct.conf,\n"
          "beside the slurm.conf that SLURM_CONF names.\n"
          "\n"
          "Examples:\n"
          "  conduct check --gpus=2 --time=1:00:00 --mem=16G train.sh\n"
          "  conduct rules gpu-limit\n",
          stream);
}

static int refuse_unknown(const char *word)
{
    const char *names[COUNT_OF(subcommands)];

    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        names[i] = subcommands[i].name;

    const char *nearest = settings_nearest(word, names, COUNT_OF(names));
    if (nearest)
        return terminal_complain("%s is not a command. Did you mean %s?", text_excerpt(word).text,
                                 nearest);
    return terminal_complain("%s is not a command. See `conduct --help`.", text_excerpt(word).text);
}

int main(int argc, char **argv)
{
    /* A caller that ignores it passes that on, and no child's exit status could be read. */
    signal(SIGCHLD, SIG_DFL);

    if (argc < 2) {
        print_help(stderr);
        return STATUS_TROUBLE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_help(stdout);
        return terminal_finish(STATUS_YES);
    }
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            return terminal_finish(subcommands[i].run(argc - 1, argv + 1));
    return refuse_unknown(argv[1]);
}
