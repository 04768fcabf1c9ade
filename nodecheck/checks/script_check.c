/* The commands of [script NAME] sections, which answer with Nagios's exit codes or NHC's. */
#include <libgen.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/units.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/base/shell_command.h"
#include "nodecheck/base/trusted_path.h"
#include "nodecheck/checks/node_check.h"

/* Only the first line is used, so this much is a mistake. */
#define OUTPUT_USUAL_MOST (256 * KIB)

static const enum verdict NAGIOS_VERDICTS[] = {VERDICT_OK, VERDICT_WARN, VERDICT_DRAIN};

/* Whoever owns the settings chooses the command anyway, and so is trusted. */
static int run_script(const void *data, void *result, struct problem *problem)
{
    const struct site_input *input = data;
    const struct node_config *config = input->context->config;
    const char *command = input->site->script.command;
    const int64_t timeout_ms = input->site->script.timeout_ms;
    char folder[PATH_MAX];
    char node[NODE_NAME_MAX + sizeof "SLURMD_NODENAME="];
    char slurm_conf[PATH_MAX + sizeof "SLURM_CONF="];
    char *const environment[] = {"PATH=" SHELL_PATH, node, slurm_conf, NULL};
    struct stat settings;

    if (timeout_ms + SHELL_CLEAN_UP_MS > config->timeout_ms)
        worker_extend(timeout_ms + SHELL_CLEAN_UP_MS - config->timeout_ms);
    worker_include_children();
    FIXED_PRINTF(node, "SLURMD_NODENAME=%s", input->context->node_name);
    FIXED_PRINTF(slurm_conf, "SLURM_CONF=%s", controller_find_slurm_conf(config->slurm_conf));
    FIXED_PRINTF(folder, "%s", config->file->path);
    if (stat(config->file->path, &settings) < 0 || chdir(dirname(folder)) < 0)
        return problem_set_errno(problem, "cannot use %s", config->file->path);
    if (trusted_path_check(config->file->path, settings.st_uid, problem) < 0 ||
        trusted_path_check_command(command, settings.st_uid, problem) < 0)
        return problem_set(problem, "refused to run it: %s", problem->text);
    return shell_command_run(command, environment, timeout_ms, result, problem);
}

static const void *start(struct check_context *context)
{
    return check_start_sites(context, CHECK_SCRIPT, IN_OWN_PROCESS, run_script,
                             sizeof(struct shell_result));
}

static void report_end(struct check_context *context, const struct site_check *site,
                       const struct shell_result *result)
{
    const enum verdict on_failure = site->script.drain_on_failure ? VERDICT_DRAIN : VERDICT_UNKNOWN;
    const size_t code = WEXITSTATUS(result->status);
    enum verdict verdict = on_failure;

    if (code == 0 || (code < COUNT_OF(NAGIOS_VERDICTS) && !site->script.drain_on_failure))
        verdict = NAGIOS_VERDICTS[code];
    if (result->end == SHELL_TIMED_OUT)
        check_report_site(context, site, on_failure, "timed out", "killed after %.3g s%s%s",
                          (double)site->script.timeout_ms / SECOND_MS, *result->line ? ": " : "",
                          result->line);
    else if (result->end == SHELL_FLOODED)
        check_report_site(context, site, on_failure, "floods its output",
                          "killed after %d MiB of output", SHELL_OUTPUT_MOST_MIB);
    else if (WIFSIGNALED(result->status))
        check_report_site(context, site, on_failure, "failed", "died: %s",
                          strsignal(WTERMSIG(result->status)));
    else if (*result->line)
        check_report_site(context, site, verdict, "failed", "%s", result->line);
    else
        check_report_site(context, site, verdict, "failed", "exit code %zu", code);
}

static void judge(struct check_context *context, const void *started)
{
    (void)started;
    for (const struct site_check *site = NULL;
         (site = node_config_next_site(context->config, CHECK_SCRIPT, site));) {
        const struct shell_result *result = check_site_result(context, site);

        if (!result)
            continue;
        report_end(context, site, result);
        if (result->end == SHELL_ENDED && result->output_bytes > OUTPUT_USUAL_MOST)
            check_report_site(context, site, VERDICT_WARN, "floods its output",
                              "wrote %s of output, of which one line is used",
                              units_size_label(result->output_bytes).text);
        if (result->left_children)
            check_report_site(context, site, VERDICT_WARN, "leaves children",
                              "left children behind, which were killed");
    }
}

const struct node_check SCRIPT_CHECK = {start, judge};
