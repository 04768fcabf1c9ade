#include <inttypes.h>
#include <stdio.h>

#include "common/cli/terminal.h"
#include "common/timestamp.h"
#include "conduct/log/log_print.h"
#include "conduct/log/log_walk.h"
#include "conduct/site.h"
#include "conduct/subcommands.h"

#define REASON_MOST 1024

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

static void print_exception_json(const struct exception *exception, bool is_first)
{
    fputs(is_first ? "\n{" : ",\n{", stdout);
    terminal_json("\"time\":", timestamp_of(exception->time).text);
    printf(",\"job_id\":%" PRId64, exception->job_id);
    terminal_json(",\"user\":", exception->user);
    terminal_json(",\"rules\":", exception->rules);
    terminal_json(",\"reason\":", exception->reason);
    putchar('}');
}

static void print_exception_text(const struct exception *exception)
{
    fputs("  ", stdout);
    log_print_time(exception->time);
    printf("  %s  job %" PRId64 "  [%s]  ", text_excerpt(exception->user).text, exception->job_id,
           text_excerpt(exception->rules).text);
    terminal_words(*exception->reason ? exception->reason : "(edited away)", REASON_MOST);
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
    if (entry->type == ENTRY_EXCEPTION) {
        if (report->as_json)
            print_exception_json(&entry->exception, report->exceptions == 0);
        else
            print_exception_text(&entry->exception);
        report->exceptions++;
    }
    return true;
}

static void print_counts(const struct report *report)
{
    if (report->as_json) {
        printf("\"requests\":%" PRId64 ",\"refused\":%" PRId64 ",\"runs\":%" PRId64 ",",
               report->requests, report->refused, report->runs);
        log_walk_print_json(&report->walk);
        puts("}");
        return;
    }
    printf("Requests: %" PRId64 ". Refused: %" PRId64 ". Runs of jobs: %" PRId64 ".\n",
           report->requests, report->refused, report->runs);
    log_walk_print_text(&report->walk);
}

static int print_report(struct report *report)
{
    if (report->as_json)
        fputs("{\"version\":1,\"exceptions\":[", stdout);
    else
        terminal_print(STYLE_BOLD, "Exceptions\n");
    if (log_walk_run(&report->walk, READ_OUTCOMES, visit, report) < 0)
        return STATUS_TROUBLE;
    puts(report->as_json ? "]," : report->exceptions > 0 ? "" : "  none\n");
    if (log_print_table(&findings_table, &report->findings, report->as_json) < 0 ||
        log_print_table(&usage_table, &report->usage, report->as_json) < 0)
        return terminal_complain("out of memory");
    print_counts(report);
    return STATUS_YES;
}

/* Needs only state_dir, so a broken policy is none of its business. */
static struct conduct_config *load_config(const struct arguments *arguments)
{
    struct problem_list problems = {0};
    struct conduct_config *config = site_config(arguments, &problems);

    if (arguments->operand_count == 0)
        site_complain(&problems);
    problem_list_clear(&problems);
    return config;
}

int report_main(int argc, char **argv)
{
    struct report report = {0};
    const struct flag flags[] = {{"--since", .value = &report.walk.since},
                                 {"--until", .value = &report.walk.until}};
    const struct syntax syntax = {help, TAKES_CONFIG | TAKES_JSON, flags, COUNT_OF(flags),
                                  SIZE_MAX};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct conduct_config *config = load_config(&arguments);
    int status = STATUS_TROUBLE;

    report.as_json = arguments.json;
    if (config && log_walk_prepare(&report.walk, &arguments, config->state_dir) == 0)
        status = print_report(&report);
    log_walk_free(&report.walk);
    totals_free(&report.findings);
    totals_free(&report.usage);
    conduct_config_destroy(config);
    return status;
}
