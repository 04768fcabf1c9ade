#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/cli/terminal.h"
#include "common/timestamp.h"
#include "conduct/log/log_walk.h"
#include "conduct/report/report_html.h"
#include "conduct/site.h"
#include "conduct/subcommands.h"

static const char help[] =
    "Usage: conduct report [--since WHEN] [--until WHEN] [--json|--html] [--config FILE] [LOG...]\n"
    "\n"
    "Prints the exceptions with their reasons, who was or would have been refused by which rule,\n"
    "and the GPU-hours held and used and the time waited, by user and GPU type. A job's hours\n"
    "appear once it has ended.\n"
    "\n" LOG_WALK_HELP "  --json          one JSON object\n"
    "  --html          one page with charts, which needs no other file\n"
    "  --config FILE   settings to use instead of conduct.conf\n"
    "\n"
    "Examples:\n"
    "  conduct report --since 7d\n"
    "  conduct report --since 2025-03-01 --until 2025-03-31 --html >march.html\n";

struct report {
    struct log_walk walk;
    bool as_json, as_html;
    struct report_sums sums;
    int64_t exceptions;
    struct text exception_rows; /* of the page */
};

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

/* But for the page, exceptions are printed as they come, so that their number costs no memory. */
static bool visit(const struct log_entry *entry, void *data)
{
    struct report *report = data;

    report_sums_add(&report->sums, entry, report->walk.period);
    if (entry->type != ENTRY_EXCEPTION || !period_has(report->walk.period, entry->time))
        return true;
    if (report->as_html)
        report_html_add_exception(&report->exception_rows, &entry->exception);
    else
        print_exception(&entry->exception, report->as_json, report->exceptions++ == 0);
    return true;
}

static void print_hours_row(const char *name, int width, const double *sums)
{
    const struct hours_labels labels = gpu_hours_labels(sums);

    printf("  %-*s %6s %9s %9s %9s %5s %8s %10s\n", width, name, labels.runs, labels.held,
           labels.sampled, labels.used, labels.use, labels.waited, labels.mean_wait);
}

/* As log_print_table(), for hours by one name. */
static int print_hours(const struct log_table *table, struct totals *totals, json_object *json)
{
    const struct total *rows = totals_sorted(totals);
    json_object *list = json ? json_put(json, table->key, json_object_new_array()) : NULL;
    size_t width = strlen(table->first);

    if (totals->arena.failed)
        return -1;
    for (size_t i = 0; json && i < totals->count; i++) {
        json_object *item = json_put(list, NULL, json_object_new_object());

        json_put_text(item, table->first, rows[i].first);
        gpu_hours_put(item, rows[i].sums);
    }
    if (json || totals->count == 0)
        return 0;
    for (size_t i = 0; i < totals->count; i++)
        if (strlen(text_excerpt(rows[i].first).text) > width)
            width = strlen(text_excerpt(rows[i].first).text);
    terminal_print(STYLE_BOLD, "%s\n", table->title);
    terminal_print(STYLE_DIM, "  %-*s %6s %9s %9s %9s %5s %8s %10s\n", (int)width, table->first,
                   "runs", "held", "sampled", "used", "use", "waited", "mean wait");
    for (size_t i = 0; i < totals->count; i++)
        print_hours_row(text_excerpt(rows[i].first).text, (int)width, rows[i].sums);
    putchar('\n');
    return 0;
}

static int print_tables(struct report_sums *sums, json_object *json)
{
    static const struct log_table people = {
        .key = "people", .title = "GPU-hours held and used, by person", .first = "user"};
    static const struct log_table cards = {
        .key = "cards", .title = "GPU-hours held and used, by type of card", .first = "gpu_type"};

    if (log_print_table(&report_findings_table, &sums->findings, json) < 0 ||
        ((json || sums->audit.count > 0) &&
         log_print_table(&report_audit_table, &sums->audit, json) < 0) ||
        log_print_table(&report_usage_table, &sums->usage, json) < 0 ||
        print_hours(&people, &sums->people, json) < 0)
        return -1;
    return print_hours(&cards, &sums->cards, json);
}

static int print_report(struct report *report)
{
    struct report_sums *sums = &report->sums;

    if (report->as_json)
        json_stream_begin("exceptions");
    else
        terminal_print(STYLE_BOLD, "Exceptions\n");
    if (log_walk_run(&report->walk, READ_OUTCOMES, visit, report) < 0)
        return STATUS_TROUBLE;
    if (!report->as_json)
        puts(report->exceptions > 0 ? "" : "  none\n");

    json_object *json = report->as_json ? json_object_new_object() : NULL;
    if ((report->as_json && !json) || print_tables(sums, json) < 0) {
        json_object_put(json);
        return terminal_complain("out of memory");
    }
    if (json) {
        json_put(json, "requests", json_object_new_int64(sums->requests));
        json_put(json, "refused", json_object_new_int64(sums->refused));
        json_put(json, "would_refuse", json_object_new_int64(sums->would_refuse));
        json_put(json, "runs", json_object_new_int64(sums->runs));
    } else {
        printf("Requests: %" PRId64 ". Refused: %" PRId64 ". ", sums->requests, sums->refused);
        if (sums->audit.count > 0)
            printf("Would have been refused: %" PRId64 ". ", sums->would_refuse);
        printf("Runs of jobs: %" PRId64 ".\n", sums->runs);
    }
    log_walk_print_end(&report->walk, json);
    return STATUS_YES;
}

static int print_page(struct report *report)
{
    struct text page = {0};

    if (log_walk_run(&report->walk, READ_OUTCOMES, visit, report) < 0)
        return STATUS_TROUBLE;
    report_html_add(&page, &report->sums, &report->exception_rows,
                    report->walk.damaged + report->walk.newer);

    const int status = page.failed ? terminal_complain("out of memory") : STATUS_YES;
    if (!page.failed)
        fputs(text_string(&page), stdout);
    text_free(&page);
    return status;
}

int report_main(int argc, char **argv)
{
    struct report report = {0};
    const struct flag flags[] = {{"--since", .value = &report.walk.since},
                                 {"--until", .value = &report.walk.until},
                                 {"--html", .given = &report.as_html}};
    const struct syntax syntax = {help, TAKES_CONFIG | TAKES_JSON, flags, COUNT_OF(flags),
                                  SIZE_MAX};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);

    if (arguments.json && report.as_html)
        return terminal_complain("give either --json or --html");

    struct problem_list problems = {0};
    bool is_published = false;
    /* Only state_dir is needed, so the policies are not loaded. */
    struct conduct_config *config = arguments.operand_count > 0
                                        ? site_own_config(&arguments, &problems)
                                        : site_log_config(&arguments, &is_published, &problems);
    int status = STATUS_TROUBLE;

    if (arguments.operand_count == 0)
        site_complain(&problems);
    problem_list_clear(&problems);

    report.as_json = arguments.json;
    if (config && log_walk_prepare(&report.walk, &arguments, config->state_dir) == 0)
        status = report.as_html ? print_page(&report) : print_report(&report);
    if (is_published && status == STATUS_YES && !report.as_json && !report.as_html)
        site_print_published_note();
    log_walk_free(&report.walk);
    report_sums_free(&report.sums);
    text_free(&report.exception_rows);
    conduct_config_destroy(config);
    return status;
}
