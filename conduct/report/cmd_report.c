#include <inttypes.h>
#include <stdio.h>

#include "common/cli/terminal.h"
#include "common/timestamp.h"
#include "conduct/log/log_print.h"
#include "conduct/log/log_walk.h"
#include "conduct/site.h"
#include "conduct/subcommands.h"

static const char help[] =
    "Usage: conduct report [--since WHEN] [--until WHEN] [--json] [--config FILE] [LOG...]\n"
    "\n"
    "Prints the exceptions with their reasons, the refusals by rule and user, and the GPU-hours\n"
    "by user and GPU type. A job's hours appear once it has ended.\n"
    "\n" LOG_WALK_HELP "  --json          one JSON object\n"
    "  --config FILE   settings to use instead of conduct.conf\n"
    "\n"
    "Examples:\n"
    "  conduct report --since 7d\n"
    "  conduct report --since 2025-03-01 --until 2025-03-31\n";

static const enum outcome counted[] = {OUTCOME_REFUSED, OUTCOME_AUDITED, OUTCOME_WARNED,
                                       OUTCOME_FAILED};

static const struct log_table findings_table = {
    .key = "findings",
    .title = "Refusals and other findings",
    .first = "rule",
    .second = "user",
    .sums = {"refused", "audited", "warned", "failed"},
};

static const struct log_table usage_table = {
    .key = "usage",
    .title = "GPU-hours",
    .first = "user",
    .second = "gpu_type",
    .sums = {"gpu_hours"},
    .decimals = 2,
    .has_total = true,
};

struct report {
    struct log_walk walk;
    bool as_json;
    int64_t requests, refused, runs, exceptions;
    struct totals findings, usage;
};

static void count_decision(struct report *report, const struct log_entry *entry)
{
    const struct decision *decision = &entry->decision;

    report->requests++;
    report->refused += !decision->accepted;
    for (size_t i = 0; i < decision->rule_outcome_count; i++)
        for (size_t column = 0; column < COUNT_OF(counted); column++)
            if (decision->rule_outcomes[i].outcome == counted[column])
                totals_add(&report->findings, decision->rule_outcomes[i].rule, entry->user, column,
                           1);
}

static void count_run(struct report *report, const struct log_entry *entry)
{
    const int64_t seconds = period_overlap(report->walk.period, entry->start, entry->time);

    if (seconds == 0 && !period_has(report->walk.period, entry->start))
        return;
    report->runs++;
    for (const struct gpu_count *gpus = entry->gpus; gpus < entry->gpus + entry->gpu_type_count;
         gpus++)
        totals_add(&report->usage, entry->user, gpus->type, 0,
                   (double)gpus->count * (double)seconds / HOUR);
}

static void print_exception(const struct exception *exception, bool as_json, bool is_first)
{
    if (as_json) {
        json_object *item = json_object_new_object();

        json_put_text(item, "time", timestamp_of(exception->time).text);
        json_put(item, "job_id", json_object_new_int64(exception->job_id));
        json_put_text(item, "user", exception->user);
        json_put_text(item, "rules", exception->rules);
        json_put_text(item, "reason", exception->reason);
        json_stream_item(item, is_first);
        return;
    }
    fputs("  ", stdout);
    log_print_time(exception->time);
    printf("  %s  job %" PRId64 "  [%s]  ", text_excerpt(exception->user).text, exception->job_id,
           text_excerpt(exception->rules).text);
    terminal_words(*exception->reason ? exception->reason : "(edited away)",
                   EXCEPTION_REASON_SHOWN);
    putchar('\n');
}

/* Exceptions are printed as they come, so that their number costs no memory. */
static bool visit(const struct log_entry *entry, void *data)
{
    struct report *report = data;

    if (entry->type == ENTRY_RUN)
        count_run(report, entry);
    if (!period_has(report->walk.period, entry->time))
        return true;
    if (entry->type == ENTRY_DECISION)
        count_decision(report, entry);
    if (entry->type == ENTRY_EXCEPTION)
        print_exception(&entry->exception, report->as_json, report->exceptions++ == 0);
    return true;
}

static int print_report(struct report *report)
{
    if (report->as_json)
        json_stream_begin("exceptions");
    else
        terminal_print(STYLE_BOLD, "Exceptions\n");
    if (log_walk_run(&report->walk, READ_OUTCOMES, visit, report) < 0)
        return STATUS_TROUBLE;
    if (!report->as_json)
        puts(report->exceptions > 0 ? "" : "  none\n");

    json_object *json = report->as_json ? json_object_new_object() : NULL;
    if ((report->as_json && !json) ||
        log_print_table(&findings_table, &report->findings, json) < 0 ||
        log_print_table(&usage_table, &report->usage, json) < 0) {
        json_object_put(json);
        return terminal_complain("out of memory");
    }
    if (json) {
        json_put(json, "requests", json_object_new_int64(report->requests));
        json_put(json, "refused", json_object_new_int64(report->refused));
        json_put(json, "runs", json_object_new_int64(report->runs));
    } else {
        printf("Requests: %" PRId64 ". Refused: %" PRId64 ". Runs of jobs: %" PRId64 ".\n",
               report->requests, report->refused, report->runs);
    }
    log_walk_print_end(&report->walk, json);
    return STATUS_YES;
}

int report_main(int argc, char **argv)
{
    struct report report = {0};
    const struct flag flags[] = {{"--since", .value = &report.walk.since},
                                 {"--until", .value = &report.walk.until}};
    const struct syntax syntax = {help, TAKES_CONFIG | TAKES_JSON, flags, COUNT_OF(flags),
                                  SIZE_MAX};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct problem_list problems = {0};
    /* Only state_dir is needed, so the policies are not loaded. */
    struct conduct_config *config = site_config(&arguments, &problems);
    int status = STATUS_TROUBLE;

    if (arguments.operand_count == 0)
        site_complain(&problems);
    problem_list_clear(&problems);

    report.as_json = arguments.json;
    if (config && log_walk_prepare(&report.walk, &arguments, config->state_dir) == 0)
        status = print_report(&report);
    log_walk_free(&report.walk);
    totals_free(&report.findings);
    totals_free(&report.usage);
    conduct_config_destroy(config);
    return status;
}
