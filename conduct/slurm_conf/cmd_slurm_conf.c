#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "conduct/site.h"
#include "conduct/slurm_conf/slurm_lines.h"
#include "conduct/subcommands.h"

static const struct syntax syntax = {
    .help = "Usage: conduct slurm-conf [--config FILE] [--policies DIR]\n"
            "\n"
            "Prints the lines that slurm.conf needs. They include the plugins, licences and\n"
            "scheduler parameters that it has now, so add them at its end. Needs no controller.\n"
            "\n"
            "  --config FILE   settings to use instead of conduct.conf\n"
            "  --policies DIR  policies to use instead of those in force\n"
            "\n"
            "Example:\n"
            "  conduct slurm-conf >>/etc/slurm/slurm.conf && conduct doctor\n",
    .takes = TAKES_CONFIG | TAKES_POLICIES,
};

static int print_lines(const char *path, int64_t seats)
{
    const bool missing = access(path, F_OK) != 0 && errno == ENOENT;
    struct slurm_file file = {0};
    struct text lines = {0};
    struct problem problem;
    int result = missing ? 0 : slurm_file_read(&file, path, &problem);

    if (result == 0)
        slurm_lines_write(&file, seats, &lines);
    if (lines.failed)
        result = problem_set(&problem, "out of memory");
    if (result == 0)
        fputs(text_string(&lines), stdout);
    text_free(&lines);
    slurm_file_free(&file);
    return result == 0 ? STATUS_YES : terminal_complain("%s", problem.text);
}

int slurm_conf_main(int argc, char **argv)
{
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct problem_list problems = {0};
    struct rulebook *rulebook = site_own_rulebook(&arguments, &problems);

    site_complain(&problems);

    int status = STATUS_TROUBLE;
    if (rulebook) {
        /* gpu-limit may be what did not load, or not be installed yet. Spare seats do no harm. */
        const bool is_unknown =
            problem_list_total(&problems) > 0 && !rulebook_rule(rulebook, "gpu-limit");

        status = print_lines(site_slurm_conf(),
                             is_unknown ? rulebook->config->seats : slurm_lines_seats(rulebook));
    }
    problem_list_clear(&problems);
    rulebook_destroy(rulebook);
    return status;
}
