/*
 * nodecheck, Slurm's HealthCheckProgram. Its folders, each of which uses only those below it:
 *
 *   commands   a health run, --scan-log, --history, --test-notice and usage
 *   run        the steps of a health run
 *   checks     one file for each check
 *   output     the table, JSON, syslog, the webhook and metrics
 *   state      the state between runs, and what to do to the node in the light of it
 *   slurm      libslurm, a drain's reason, and slurmd's log
 *   settings   nodecheck.conf
 *   klog       the kernel log, from lines to events
 *   kernel     /proc, mounts, the driver
 *   base       findings, workers, locks, shell commands
 */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "common/units.h"
#include "nodecheck/commands/node_commands.h"

#define OLDER_THAN_DAYS 90
#define OLDER_THAN_DAYS_MOST 36500

static const char HELP[] =
    "Usage: nodecheck [--config FILE] [--dry-run] [--json]\n"
    "       nodecheck --scan-log FILE [--config FILE] [--json]\n"
    "       nodecheck --history [--config FILE] [--json]\n"
    "       nodecheck --test-notice [--config FILE]\n"
    "       nodecheck usage PATH [--older-than DAYS] [--json]\n"
    "\n"
    "Checks this node for hung tasks, GPU faults, bad disks and whatever nodecheck.conf adds,\n"
    "and drains or undrains it.\n"
    "\n"
    "  --config FILE      settings, instead of nodecheck.conf in Slurm's folder\n"
    "  --dry-run          say what would be done, and change nothing\n"
    "  --json             print one JSON object instead of a table\n"
    "  --scan-log FILE    judge a saved kernel log; - is standard input\n"
    "  --history          list when and why this node was drained and came back\n"
    "  --test-notice      post a notice to the webhook\n"
    "  usage PATH         list who uses the space, and what lies untouched\n"
    "  --older-than DAYS  what counts as untouched (default 90)\n"
    "\n"
    "Exit status: 0 ok or warn, 1 drain, 2 bad usage or settings, 3 unknown.\n"
    "\n"
    "Examples:\n"
    "  sudo nodecheck --dry-run\n"
    "  journalctl -k -b -1 | nodecheck --scan-log -\n"
    "  sudo nodecheck usage /scratch --older-than 180\n";

static const struct option LONG_OPTIONS[] = {
    {"config", required_argument, NULL, 'c'},
    {"dry-run", no_argument, NULL, 'n'},
    {"json", no_argument, NULL, 'j'},
    {"scan-log", required_argument, NULL, 's'},
    {"older-than", required_argument, NULL, 'o'},
    {"history", no_argument, NULL, 'H'},
    {"test-notice", no_argument, NULL, 't'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static enum exit_code refuse(const char *mistake)
{
    if (mistake)
        fprintf(stderr, "nodecheck: %s\n", mistake);
    fputs("Try nodecheck --help.\n", stderr);
    return EXIT_USAGE;
}

static enum exit_code start_usage(struct node_options *options, const char *days, int count,
                                  char **paths)
{
    if (count != 1 || options->log || options->config || options->dry_run || options->history ||
        options->test_notice)
        return refuse("usage takes one PATH, and only --older-than and --json");
    options->folder = paths[0];
    options->older_than_days = OLDER_THAN_DAYS;
    if (days && (units_parse_integer(days, &options->older_than_days, NULL) < 0 ||
                 options->older_than_days < 0 || options->older_than_days > OLDER_THAN_DAYS_MOST))
        return refuse("--older-than takes a whole number of days");
    return command_disk_usage(options);
}

int main(int argc, char **argv)
{
    struct node_options options = {0};
    const char *days = NULL;

    for (int option; (option = getopt_long(argc, argv, "h", LONG_OPTIONS, NULL)) != -1;) {
        switch (option) {
        case 'c':
            options.config = optarg;
            break;
        case 'n':
            options.dry_run = true;
            break;
        case 'j':
            options.json = true;
            break;
        case 's':
            options.log = optarg;
            break;
        case 'H':
            options.history = true;
            break;
        case 't':
            options.test_notice = true;
            break;
        case 'o':
            days = optarg;
            break;
        case 'h':
            return fputs(HELP, stdout) < 0 ? EXIT_UNKNOWN : EXIT_HEALTHY;
        default:
            return refuse(NULL);
        }
    }
    if (optind < argc && strcmp(argv[optind], "usage") == 0)
        return start_usage(&options, days, argc - optind - 1, argv + optind + 1);
    if (optind < argc)
        return refuse("the only command is usage; a settings file follows --config");
    if (days)
        return refuse("--older-than goes with usage");
    if ((options.log != NULL) + options.history + options.test_notice > 1)
        return refuse("--scan-log, --history and --test-notice exclude each other");
    if (options.test_notice && (options.dry_run || options.json))
        return refuse("--test-notice takes only --config");
    if (options.test_notice)
        return command_test_notice(&options);
    if (options.history)
        return command_history(&options);
    return options.log ? command_scan_log(&options) : command_health(&options);
}
