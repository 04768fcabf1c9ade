#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli/arguments.h"
#include "common/cli/terminal.h"
#include "sweep/base/csv_fields.h"
#include "sweep/commands/sweep_commands.h"
#include "sweep/results/report_mail.h"
#include "sweep/results/summary_export.h"
#include "sweep/results/summary_grid.h"

#define TRIM_HELP "  --trim METHOD   drop outliers first: iqr, far, mad or oesa (default: none)\n"

static const char report_help[] =
    "Usage: conduct sweep report [OPTION...] NAME|FILE.csv\n"
    "\n"
    "Prints a sweep's statistics, and writes report.html, summary.csv and the plots into its\n"
    "folder. A CSV file needs the columns \"count\" and \"seconds\". Exits with 1 if a sample "
    "failed.\n"
    "\n" TRIM_HELP "  --json          print one JSON object, and leave the sweep's folder alone\n"
    "  --out FOLDER    write the files there; without it, a CSV file gets only the tables\n"
    "  --mail ADDRESS  send the report through sendmail\n"
    "  --peak GFLOPS   show the counted GFLOP/s as a share of this peak too\n";

static const char compare_help[] =
    "Usage: conduct sweep compare [--trim METHOD] OLD NEW\n"
    "\n"
    "Says for each count whether NEW is faster or slower than OLD, at 95% confidence, or that\n"
    "there is no clear difference. Each is a sweep or a CSV file.\n"
    "\n" TRIM_HELP;

static int load(struct summary *summary, const char *path, const char *trim,
                struct problem *problem)
{
    while (trim && strcasecmp(trim, trim_names[summary->trim]) != 0)
        if (++summary->trim == TRIM_COUNT)
            return problem_set(problem, "--trim takes none, iqr, far, mad or oesa, not %s",
                               text_excerpt(trim).text);
    return summary_load(summary, path, problem);
}

static int write_and_mail(const struct report_request *request, const struct summary *summary,
                          struct problem *problem)
{
    const char *folder = request->out;
    struct report_files files = {0};
    int result = 0;

    /* Somebody else's sweep can still be read. */
    if (!folder && request->show != SHOW_JSON && summary->plan.folder &&
        access(request->path, W_OK) == 0)
        folder = request->path;
    if (request->out && mkdir(folder, 0777) < 0 && errno != EEXIST)
        return problem_set_errno(problem, "cannot create the folder %s", folder);
    if (folder || request->mail)
        report_files_make(&files, summary);
    if (folder)
        result = report_files_write(&files, folder, problem);
    if (folder && result == 0 && request->show == SHOW_TABLES && summary->baseline)
        printf("\nThe report and its plots are in %s%s" REPORT_PAGE "\n", folder,
               folder[strlen(folder) - 1] == '/' ? "" : "/");
    if (request->mail && report_mail_send(request->mail, summary, &files, problem) < 0)
        result = problem_set(problem, "the report was not mailed: %s", problem->text);
    report_files_free(&files);
    return result;
}

int sweep_report(const struct report_request *request)
{
    struct summary summary = {.peak_gflops = request->peak ? csv_number(request->peak, '.') : 0};
    struct problem problem;
    struct text text = {0};

    if (request->peak && !(summary.peak_gflops > 0))
        return terminal_complain("--peak takes a number such as 1612.8, not %s",
                                 text_excerpt(request->peak).text);

    int result = load(&summary, request->path, request->trim, &problem);
    if (result == 0 && request->show == SHOW_JSON)
        summary_add_json(&summary, &text);
    if (result == 0 && request->show == SHOW_TABLES)
        summary_add_text(&summary, &text);
    fputs(text_string(&text), stdout);
    if (result == 0)
        result = write_and_mail(request, &summary, &problem);

    const bool failed = summary.unreplaced > 0 || (request->needs_all && summary.missing > 0);
    text_free(&text);
    summary_free(&summary);
    return result < 0 ? terminal_complain("%s", problem.text) : failed ? STATUS_NO : STATUS_YES;
}

int sweep_report_main(int argc, char **argv)
{
    struct report_request request = {0};
    const struct flag flags[] = {
        {"--trim", .value = &request.trim},
        {"--out", .value = &request.out},
        {"--mail", .value = &request.mail},
        {"--peak", .value = &request.peak},
    };
    const struct syntax syntax = {report_help, TAKES_JSON, flags, COUNT_OF(flags), 1};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);

    if (arguments.operand_count == 0)
        return terminal_complain("name a sweep or a CSV file. See `conduct sweep report --help`.");
    request.path = arguments.operands[0];
    request.show = arguments.json ? SHOW_JSON : SHOW_TABLES;
    return sweep_report(&request);
}

static void add_unshared_counts(const struct summary *summary, const struct summary *other,
                                const char *role, struct text *text)
{
    for (size_t i = 0; i < summary->point_count; i++)
        if (count_set_index(&other->table.counts, summary->points[i].count) == other->point_count)
            text_printf(text, "Only the %s one has count %d.\n", role, summary->points[i].count);
}

static int print_comparison(const struct summary *before, const struct summary *after,
                            struct problem *problem)
{
    const struct grid grid = grid_of_comparison(before, after);
    const bool empty = grid.cells.count == grid.width;
    struct text text = {0};

    grid_add_text(grid, &text);
    add_unshared_counts(before, after, "old", &text);
    add_unshared_counts(after, before, "new", &text);
    if (!empty)
        fputs(text_string(&text), stdout);
    text_free(&text);
    return empty ? problem_set(problem, "the two have no count in common") : 0;
}

int sweep_compare_main(int argc, char **argv)
{
    const char *trim = NULL;
    const struct flag flags[] = {{"--trim", .value = &trim}};
    const struct syntax syntax = {compare_help, 0, flags, COUNT_OF(flags), 2};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct summary before = {0};
    struct summary after = {0};
    struct problem problem;

    if (arguments.operand_count < 2)
        return terminal_complain("name the old sweep and the new one. See `conduct sweep compare "
                                 "--help`.");

    const bool compared = load(&before, arguments.operands[0], trim, &problem) == 0 &&
                          load(&after, arguments.operands[1], trim, &problem) == 0 &&
                          print_comparison(&before, &after, &problem) == 0;
    summary_free(&before);
    summary_free(&after);
    return compared ? STATUS_YES : terminal_complain("%s", problem.text);
}
