#include "sweep/results/report_files.h"

#include <stdio.h>
#include <string.h>

#include "common/ascii.h"
#include "sweep/base/sample_columns.h"
#include "sweep/results/report_page.h"
#include "sweep/results/summary_export.h"
#include "sweep/results/svg_plot.h"

#define LONGEST_STEM 60

/* Names the file after `stem`, in characters that are safe anywhere, and unlike any other. */
static void add_plot(struct report_files *files, const char *stem, const struct plot *plot)
{
    struct text name = {0};
    struct text svg = {0};

    for (const char *at = stem; *at && name.length < LONGEST_STEM; at++) {
        const bool safe = ascii_is_letter(*at) || ascii_is_digit(*at) || *at == '_';

        text_add_bytes(&name, safe ? at : "_", 1);
    }

    const size_t stem_length = name.length;
    text_add(&name, ".svg");
    if (string_list_has(&files->names, text_string(&name))) {
        text_truncate(&name, stem_length);
        text_printf(&name, "-%zu.svg", files->names.count);
    }
    svg_add_plot(&svg, plot);
    string_list_take(&files->names, &name);
    string_list_take(&files->contents, &svg);
}

static struct plot start_plot(const struct summary *summary, const char *label, double factor,
                              int power)
{
    const char *counted = !summary->plan.folder             ? "Count"
                          : summary->plan.mode == SWEEP_MPI ? "MPI ranks"
                                                            : "Threads";

    return (struct plot){counted, label, &summary->table.counts, .ideal_factor = factor,
                         .ideal_power = power};
}

static void add_scaling_plots(struct report_files *files, const struct summary *summary)
{
    const struct summary_point *baseline = summary->baseline;
    struct plot time =
        start_plot(summary, "Time (s)", baseline->time.mean.value * baseline->count, -1);
    struct plot speedup = start_plot(summary, "Speed-up", 1.0 / baseline->count, 1);
    struct plot efficiency = start_plot(summary, "Efficiency", 1, 0);
    char label[48];

    for (size_t i = 0; i < summary->point_count; i++) {
        time.values[i] = summary->points[i].time.mean;
        speedup.values[i] = summary->points[i].speedup;
        efficiency.values[i] = summary->points[i].efficiency;
    }
    if (baseline->count > 1) {
        (void)snprintf(label, sizeof(label), "Speed-up, relative to %d", baseline->count);
        speedup.y_label = label;
    }
    add_plot(files, "speedup", &speedup);
    add_plot(files, "efficiency", &efficiency);
    add_plot(files, "time", &time);
}

static void add_column_plot(struct report_files *files, const struct summary *summary,
                            size_t column)
{
    const char *name = summary->table.columns.items[column];
    const enum usage usage = column_usage(name);
    const char *label = usage == USAGE_GFLOPS                ? "Counted GFLOP/s"
                        : usage == USAGE_CACHE_MISSES        ? "Cache misses"
                        : summary_is_metric(summary, column) ? name
                                                             : NULL;
    struct plot plot = start_plot(summary, label, 0, 0);

    for (size_t i = 0; i < summary->point_count; i++)
        plot.values[i] = summary->points[i].means[column];
    if (label && summary_has_column(summary, column))
        add_plot(files, name, &plot);
}

void report_files_make(struct report_files *files, const struct summary *summary)
{
    struct text text = {0};

    if (summary->baseline)
        add_scaling_plots(files, summary);
    for (size_t column = 1; column < summary->table.columns.count; column++)
        add_column_plot(files, summary, column);

    report_page_add(&text, summary, &files->contents);
    string_list_add(&files->names, REPORT_PAGE);
    string_list_take(&files->contents, &text);

    summary_add_csv(summary, &text);
    string_list_add(&files->names, REPORT_SUMMARY);
    string_list_take(&files->contents, &text);
}

int report_files_write(const struct report_files *files, const char *folder,
                       struct problem *problem)
{
    struct text path = {0};
    int result = 0;

    for (size_t i = 0; i < files->names.count && result == 0; i++) {
        char *content = files->contents.items[i];

        text_reset(&path);
        text_printf(&path, "%s/%s", folder, files->names.items[i]);
        result =
            plan_write_file(text_string(&path),
                            &(struct text){.data = content, .length = strlen(content)}, problem);
    }
    text_free(&path);
    return result;
}

void report_files_free(struct report_files *files)
{
    string_list_free(&files->names);
    string_list_free(&files->contents);
}
