#include "sweep/results/report_page.h"

#include <stdlib.h>

#include "sweep/plan/host_record.h"
#include "sweep/results/summary_grid.h"
#include "sweep/results/svg_plot.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    "body { font: 15px/1.5 system-ui, sans-serif; color: #1a1a1a; background: #fff;\n"
    "       max-width: 990px; margin: 2em auto; padding: 0 1em }\n"
    "h2 { font-size: 1.15em; margin-top: 2em }\n"
    "div { overflow-x: auto; margin: 1em 0 }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .25em .8em; text-align: right; border-bottom: 1px solid #ddd }\n"
    "th { border-color: #1a1a1a }\n"
    ".figures td { white-space: nowrap }\n"
    ".words td, .words th, td:first-child, th:first-child { text-align: left }\n"
    "svg { max-width: 100%; height: auto; margin: .5em .5em 0 0 }\n"
    ".warning { border-left: 4px solid #c77700; background: #fff6e5; padding: .4em .8em;\n"
    "           margin: .4em 0 }\n"
    "dt { font-weight: 600; margin-top: .6em }\n"
    "dd, code { font: 13px/1.5 ui-monospace, monospace; margin: 0; overflow-wrap: anywhere }\n"
    "</style>\n";

static void add_element(struct text *page, const char *tag, const char *attributes,
                        const char *words)
{
    text_printf(page, "<%s%s>", tag, attributes);
    svg_add_words(page, words);
    text_printf(page, "</%s>\n", tag);
}

/* Frees the grid. One that has no figures is left out. */
static void add_grid(struct text *page, const char *heading, const char *class, struct grid grid)
{
    if (grid.width > 1 && grid.cells.count > grid.width) {
        if (heading)
            add_element(page, "h2", "", heading);
        text_printf(page, "<div><table class=\"%s\">\n", class);
        for (size_t i = 0; i < grid.cells.count; i++) {
            text_add(page, i % grid.width == 0 ? "<tr>" : "");
            add_element(page, i < grid.width ? "th" : "td", "", grid.cells.items[i]);
        }
        text_add(page, "</table></div>\n");
    }
    string_list_free(&grid.cells);
}

/* Only the columns that some record has. */
static struct grid grid_of_hosts(json_object *hosts)
{
    static const char *const keys[] = {"started", "job",  "partition", "nodes", "cpu",
                                       "cpus",    "gpus", "governor",  "kernel"};
    const size_t rows = json_object_array_length(hosts);
    struct grid grid = {0};

    for (size_t key = 0; key < COUNT_OF(keys); key++)
        for (size_t row = 0; row < rows && !string_list_has(&grid.cells, keys[key]); row++)
            if (*host_record_value(json_object_array_get_idx(hosts, row), keys[key]))
                string_list_add(&grid.cells, keys[key]);
    grid.width = grid.cells.count;
    for (size_t i = 0; i < rows * grid.width; i++)
        string_list_add(&grid.cells,
                        host_record_value(json_object_array_get_idx(hosts, i / grid.width),
                                          grid.cells.items[i % grid.width]));
    return grid;
}

static void add_list(struct text *page, const char *term, char *const *lines)
{
    if (lines && *lines)
        add_element(page, "dt", "", term);
    for (; lines && *lines; lines++)
        add_element(page, "dd", "", *lines);
}

static void add_plan(struct text *page, const struct plan *plan)
{
    struct text design = {0};

    text_printf(&design, "%s, %d samples and %d warm-up runs of each count",
                plan_mode_name(plan->mode), plan->samples, plan->warmup);
    if (!plan->local)
        text_printf(&design, ", in batches of %d", plan->batch);
    text_add(page, "<h2>To repeat it</h2>\n<dl>\n");
    add_list(page, "Design", STRINGS(text_string(&design)));
    add_list(page, "Directory", STRINGS(plan->directory));
    add_list(page, "sbatch options", plan->sbatch_options.items);
    add_list(page, "MPI launcher", STRINGS(plan->mpi));
    add_list(page, "Copied to scratch", plan->copies.items);
    add_list(page, "Metrics", plan->metrics.items);
    add_list(page, "Header", STRINGS(plan->header));
    add_list(page, "SHA-256", plan->checksums.items);
    add_list(page, "Variables", plan->variables.items);
    text_add(page, "</dl>\n");
    text_free(&design);
}

void report_page_add(struct text *page, const struct summary *summary,
                     const struct string_list *plots)
{
    char *method = summary_method(summary);
    struct text command = {0};

    text_add(page, head);
    add_element(page, "title", "", summary->name);
    add_element(page, "h1", "", summary->name);
    string_list_quote(&summary->plan.command, &command);
    if (command.length > 0)
        add_element(page, "code", "", text_string(&command));
    add_element(page, "p", "", method);
    for (size_t i = 0; i < summary->warnings.count; i++)
        add_element(page, "p", " class=\"warning\"", summary->warnings.items[i]);
    add_grid(page, NULL, "figures", grid_of_times(summary));
    for (size_t i = 0; i < plots->count; i++)
        text_add(page, plots->items[i]);
    add_grid(page, "The program's figures", "figures", grid_of_metrics(summary));
    add_grid(page, "Resources: the mean of a run", "figures", grid_of_usage(summary, false));
    if (summary->plan.folder) {
        add_grid(page, "Where it ran", "words", grid_of_hosts(summary->hosts));
        add_plan(page, &summary->plan);
    }
    text_add(page, "</html>\n");
    text_free(&command);
    free(method);
}
