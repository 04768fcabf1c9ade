/*
 * slurmd waits for this process without a limit, so it touches no file: even the settings may be
 * on a dead mount. The whole run is its worker.
 */
#include <stdio.h>

#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/commands/node_commands.h"
#include "nodecheck/output/channels.h"
#include "nodecheck/run/health_run.h"

struct outcome {
    bool has_settings;
    char mistakes[8192]; /* in the settings, one on each line */
    struct node_report report;
};

static int run(const void *input, void *result, struct problem *problem)
{
    const struct node_options *options = input;
    struct outcome *outcome = result;
    struct problem_list problems = {0};
    struct node_config *config = node_config_read(options->config, &problems);

    (void)problem;
    outcome->has_settings = true;
    outcome->report.dry_run = options->dry_run;
    if (config)
        health_run(config, &outcome->report);
    else
        FIXED_PRINTF(outcome->mistakes, "nodecheck: nothing was checked, because of the settings:");
    for (size_t i = 0; i < problems.count; i++)
        fixed_append(outcome->mistakes, sizeof outcome->mistakes, "\n", problems.items[i].text);
    problem_list_clear(&problems);
    node_config_destroy(config);
    return 0;
}

/* The findings so far are not used: the worker may have been stopped in the middle of one. */
static enum exit_code give_up(const struct worker *worker, const struct node_options *options)
{
    static struct node_report report;
    const struct outcome *outcome = worker->result;

    findings_add(&report.findings, ABOUT_NODECHECK, VERDICT_UNKNOWN, CAUSE_CANNOT_TELL, "%s%s",
                 worker->problem.text,
                 outcome && !outcome->has_settings ? "; it was reading the settings file" : "");
    return node_report_print(&report, options->json);
}

enum exit_code command_health(const struct node_options *options)
{
    static struct worker_set workers;
    const struct worker *worker =
        workers_add(&workers, IN_OWN_PROCESS, "the run", run, options, sizeof(struct outcome));
    const struct outcome *outcome = worker->result;

    workers_wait(&workers, RUN_MOST_MS);
    if (worker->state != WORKER_DONE)
        return give_up(worker, options);
    if (!*outcome->mistakes)
        return node_report_print(&outcome->report, options->json);
    fprintf(stderr, "%s\n", outcome->mistakes);
    if (!options->dry_run) {
        const struct syslog_entry entry = {outcome->mistakes, VERDICT_DRAIN};

        channel_syslog(&workers, &entry);
        workers_wait(&workers, SECOND_MS);
    }
    return EXIT_USAGE;
}
