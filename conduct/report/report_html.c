#include "conduct/report/report_html.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>GPU report</title>\n<style>\n"
    "body { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff;\n"
    "       max-width: 1040px; margin: 2em auto; padding: 0 1em; print-color-adjust: exact }\n"
    "h1 { margin: 0 }\n"
    "h2 { font-size: 1.15em; margin: 2em 0 .3em }\n"
    "p, dt, th { color: #555; font-weight: normal; margin: .3em 0 }\n"
    "dl { display: flex; flex-wrap: wrap; gap: 1em 3em; margin: 1.5em 0 }\n"
    "dd { font-size: 1.9em; font-weight: 600; line-height: 1.1; margin: 0 }\n"
    "section { overflow-x: auto }\n"
    "table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .25em .6em; text-align: right; border-bottom: 1px solid #e3e3e3;\n"
    "         white-space: nowrap }\n"
    ".name, .words, .chart { text-align: left }\n"
    ".words { white-space: normal; overflow-wrap: anywhere; width: 50% }\n"
    ".chart { width: 40%; min-width: 9em }\n"
    ".chart.small { width: 14%; min-width: 4em }\n"
    "i { display: inline-block; height: .95em; vertical-align: -.1em }\n"
    "p i { width: .95em; margin-right: .35em }\n"
    "p span { margin-right: 1.5em; white-space: nowrap }\n"
    ".used { background: #0b5cad }\n"
    ".unused { background: #f0b35a }\n"
    ".unknown { background: repeating-linear-gradient(135deg, #bbb 0 2px, #eee 2px 5px) }\n"
    ".count { background: #6b7785 }\n"
    "</style>\n";

static void add_element(struct text *page, const char *tag, const char *class, const char *words)
{
    struct text printable = {0};

    text_add_printable(&printable, words, strlen(words), EXCEPTION_REASON_SHOWN);
    text_printf(page, *class ? "<%s class=\"%s\">" : "<%s%s>", tag, class);
    for (const char *at = text_string(&printable); *at; at++) {
        if (strchr("<>&\"", *at))
            text_printf(page, "&#%d;", *at);
        else
            text_add_bytes(page, at, 1);
    }
    text_printf(page, "</%s>", tag);
    page->failed |= printable.failed;
    text_free(&printable);
}

static void add_bar(struct text *page, const char *class, double value, double most)
{
    if (value > 0)
        text_printf(page, "<i class=\"%s\" style=\"width:%.2f%%\"></i>", class,
                    floor(10000 * value / most) / 100);
}

static struct units_label day_of(time_t moment)
{
    struct units_label label = {"?"};
    struct tm parts;

    if (localtime_r(&moment, &parts))
        strftime(label.text, sizeof(label.text), "%Y-%m-%d", &parts);
    return label;
}

void report_html_add_exception(struct text *rows, const struct exception *exception)
{
    text_add(rows, "<tr>");
    add_element(rows, "td", "name", day_of(exception->time).text);
    add_element(rows, "td", "name", exception->user);
    text_printf(rows, "<td>%" PRId64 "</td>", exception->job_id);
    add_element(rows, "td", "name", exception->rules);
    add_element(rows, "td", "words", *exception->reason ? exception->reason : "(edited away)");
    text_add(rows, "\n");
}

static void add_summary(struct text *page, const struct report_sums *sums)
{
    const struct hours_labels all = gpu_hours_labels(sums->all);

    text_add(page, "<h1>GPU report</h1>\n");
    if (sums->last)
        text_printf(page, "<p>%s to %s</p>\n", day_of(sums->first).text, day_of(sums->last).text);
    text_printf(page,
                "<dl>\n<div><dt>GPU-hours held<dd>%s</div>\n"
                "<div><dt>Mean use, where sampled<dd>%s</div>\n"
                "<div><dt>Mean wait<dd>%s</div>\n"
                "<div><dt>Requests<dd>%" PRId64 "</div>\n"
                "<div><dt>Refused<dd>%" PRId64 "</div>\n",
                all.held, all.use, all.mean_wait, sums->requests, sums->refused);
    if (sums->audit.count > 0)
        text_printf(page, "<div><dt>Would have been refused<dd>%" PRId64 "</div>\n",
                    sums->would_refuse);
    text_add(page, "</dl>\n");
}

static int by_hours_held(const void *first, const void *second)
{
    const struct total *a = first, *b = second;
    const double more = b->sums[HOURS_HELD] - a->sums[HOURS_HELD];

    return more > 0 ? 1 : more < 0 ? -1 : strcmp(a->first, b->first);
}

static void add_hours(struct text *page, const char *title, const char *name, struct totals *totals)
{
    struct total *rows = totals_sorted(totals);
    double longest_wait = 0;

    page->failed |= totals->arena.failed;
    if (totals->count == 0 || !rows)
        return;
    qsort(rows, totals->count, sizeof(*rows), by_hours_held);
    for (size_t i = 0; i < totals->count; i++)
        longest_wait = fmax(longest_wait, gpu_hours_mean_wait(rows[i].sums));
    text_printf(page,
                "<h2>%s</h2>\n<p><span><i class=\"used\"></i>used</span> "
                "<span><i class=\"unused\"></i>held, not used</span> "
                "<span><i class=\"unknown\"></i>held, use not known</span></p>\n"
                "<section><table>\n<tr><th class=\"name\">%s<th class=\"chart\">GPU-hours<th>held"
                "<th>sampled<th>used<th>use<th>runs<th>mean wait<th class=\"chart small\">\n",
                title, name);
    for (const struct total *row = rows; row < rows + totals->count; row++) {
        const struct hours_labels labels = gpu_hours_labels(row->sums);
        const double *hours = row->sums, most = rows->sums[HOURS_HELD];

        text_add(page, "<tr>");
        add_element(page, "td", "name", row->first);
        text_add(page, "<td class=\"chart\">");
        add_bar(page, "used", hours[HOURS_USED], most);
        add_bar(page, "unused", hours[HOURS_SAMPLED] - hours[HOURS_USED], most);
        add_bar(page, "unknown", hours[HOURS_HELD] - hours[HOURS_SAMPLED], most);
        text_printf(page, "<td>%s<td>%s<td>%s<td>%s<td>%s<td>%s<td class=\"chart small\">",
                    labels.held, labels.sampled, labels.used, labels.use, labels.runs,
                    labels.mean_wait);
        add_bar(page, "count", gpu_hours_mean_wait(hours), longest_wait);
        text_add(page, "\n");
    }
    text_add(page, "</table></section>\n");
}

/* The bars show the first of its sums. */
static void add_counts(struct text *page, const struct log_table *table, struct totals *totals)
{
    const struct total *rows = totals_sorted(totals);
    double most = 0;

    page->failed |= totals->arena.failed;
    text_printf(page, "<h2>%s</h2>\n", table->title);
    if (totals->count == 0 || !rows) {
        text_add(page, "<p>None.</p>\n");
        return;
    }
    for (size_t i = 0; i < totals->count; i++)
        most = fmax(most, rows[i].sums[0]);
    text_printf(page,
                "<section><table>\n<tr><th class=\"name\">%s<th class=\"name\">%s"
                "<th class=\"chart\">",
                table->first, table->second);
    for (size_t i = 0; i < TOTAL_SUMS && table->sums[i]; i++)
        text_printf(page, "<th>%s", table->sums[i]);
    for (const struct total *row = rows; row < rows + totals->count; row++) {
        text_add(page, "\n<tr>");
        add_element(page, "td", "name", row->first);
        add_element(page, "td", "name", row->second);
        text_add(page, "<td class=\"chart\">");
        add_bar(page, "count", row->sums[0], most);
        for (size_t i = 0; i < TOTAL_SUMS && table->sums[i]; i++)
            text_printf(page, "<td>%.0f", row->sums[i]);
    }
    text_add(page, "\n</table></section>\n");
}

void report_html_add(struct text *page, struct report_sums *sums, const struct text *exceptions,
                     int64_t skipped)
{
    text_add(page, head);
    add_summary(page, sums);
    if (sums->audit.count > 0)
        add_counts(page, &report_audit_table, &sums->audit);
    add_hours(page, "By person", "user", &sums->people);
    add_hours(page, "By type of card", "type", &sums->cards);
    add_counts(page, &report_findings_table, &sums->findings);
    text_add(page, "<h2>Exceptions</h2>\n");
    if (exceptions->length > 0)
        text_printf(page,
                    "<section><table>\n<tr><th class=\"name\">date<th class=\"name\">user<th>job"
                    "<th class=\"name\">rules<th class=\"words\">reason\n%s</table></section>\n",
                    text_string(exceptions));
    else
        text_add(page, "<p>None.</p>\n");
    text_add(page, "<h2>How it is counted</h2>\n<p>A job's hours count once it has ended. A GPU is "
                   "used while a kernel runs on it, as far as its node's samples show. A wait "
                   "lasts from submission to start.</p>\n");
    if (skipped > 0)
        text_printf(page, "<p>Lines of the log that could not be read: %" PRId64 ".</p>\n",
                    skipped);
    text_add(page, "</html>\n");
    page->failed |= exceptions->failed;
}
