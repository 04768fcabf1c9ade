#include "sweep/results/summary_grid.h"

#include <math.h>
#include <string.h>

#include "sweep/base/must.h"
#include "sweep/base/sample_columns.h"

#define NO_VALUE "-"
#define LONGEST_SHOWN 1000

static const struct {
    const char *label;
    bool is_main;
} usage_rows[USAGE_COUNT] = {
    [USAGE_WALL_SECONDS] = {"elapsed (s)", false},
    [USAGE_USER_SECONDS] = {"user CPU (s)", true},
    [USAGE_SYSTEM_SECONDS] = {"system CPU (s)", true},
    [USAGE_PEAK_MIB] = {"peak memory (MiB)", true},
    [USAGE_MINOR_FAULTS] = {"minor faults", false},
    [USAGE_MAJOR_FAULTS] = {"major faults", false},
    [USAGE_VOLUNTARY_SWITCHES] = {"voluntary switches", false},
    [USAGE_INVOLUNTARY_SWITCHES] = {"involuntary switches", false},
    [USAGE_MIGRATIONS] = {"migrations", false},
    [USAGE_CYCLES] = {"cycles", false},
    [USAGE_INSTRUCTIONS] = {"instructions", false},
    [USAGE_CACHE_MISSES] = {"cache misses", false},
    [USAGE_LLC_LOAD_MISSES] = {"LLC load misses", false},
    [USAGE_FLOPS] = {"FLOPs", false},
    [USAGE_GFLOPS] = {"counted GFLOP/s", true},
};

/* Four significant digits, without an exponent where people would write none. */
static void add_figure(struct text *text, double value)
{
    const double size = fabs(value);

    if (!isfinite(value))
        text_add(text, NO_VALUE);
    else if (size == 0 || (size >= 999.95 && size < 1e7))
        text_printf(text, "%.0f", value);
    else
        text_printf(text, "%#.4g", value);
}

static void add_figure_cell(struct grid *grid, double value)
{
    struct text cell = {0};

    add_figure(&cell, value);
    string_list_take(&grid->cells, &cell);
}

static void add_mean_cell(struct grid *grid, struct estimate mean)
{
    const double share = 100 * (mean.high - mean.value) / fabs(mean.value);
    struct text cell = {0};

    add_figure(&cell, mean.value);
    if (isfinite(share))
        text_printf(&cell, " ±%.1f%%", share);
    string_list_take(&grid->cells, &cell);
}

static void add_ratio_cell(struct grid *grid, struct estimate ratio)
{
    if (isnan(ratio.value))
        string_list_add(&grid->cells, NO_VALUE);
    else if (!(ratio.low < ratio.high))
        string_list_printf(&grid->cells, "%.2f", ratio.value);
    else
        string_list_printf(&grid->cells, "%.2f (%.2f-%.2f)", ratio.value, ratio.low, ratio.high);
}

static struct grid start_grid(const struct summary *summary, char *const *headings)
{
    struct grid grid = {0};

    string_list_add(&grid.cells, summary_count_noun(summary));
    string_list_extend(&grid.cells, headings);
    grid.width = grid.cells.count;
    return grid;
}

struct grid grid_of_times(const struct summary *summary)
{
    struct grid grid = start_grid(summary, STRINGS("n", "mean (s)", "median", "min", "stddev",
                                                   "speed-up", "efficiency", "outliers", "failed"));

    for (size_t i = 0; i < summary->point_count; i++) {
        const struct summary_point *point = &summary->points[i];

        string_list_printf(&grid.cells, "%d", point->count);
        string_list_printf(&grid.cells, "%zu", point->time.n);
        add_mean_cell(&grid, point->time.mean);
        add_figure_cell(&grid, point->time.median);
        add_figure_cell(&grid, point->time.min);
        add_figure_cell(&grid, point->time.stddev);
        add_ratio_cell(&grid, point->speedup);
        add_ratio_cell(&grid, (struct estimate){point->efficiency.value, NAN, NAN});
        string_list_printf(&grid.cells, "%zu", point->outliers);
        string_list_printf(&grid.cells, "%zu", point->failed);
    }
    return grid;
}

struct grid grid_of_metrics(const struct summary *summary)
{
    const struct string_list *columns = &summary->table.columns;
    struct grid grid = start_grid(summary, NULL);

    for (size_t column = 0; column < columns->count; column++)
        if (summary_is_metric(summary, column))
            string_list_add(&grid.cells, columns->items[column]);
    grid.width = grid.cells.count;
    for (size_t i = 0; i < summary->point_count; i++) {
        string_list_printf(&grid.cells, "%d", summary->points[i].count);
        for (size_t column = 0; column < columns->count; column++)
            if (summary_is_metric(summary, column))
                add_mean_cell(&grid, summary->points[i].means[column]);
    }
    return grid;
}

static void add_usage_row(struct grid *grid, const struct summary *summary, const char *label,
                          size_t column, double scale)
{
    string_list_add(&grid->cells, label);
    for (size_t i = 0; i < summary->point_count; i++) {
        const struct summary_point *point = &summary->points[i];

        if (point->time.n > 0 && isnan(point->means[column].value))
            string_list_add(&grid->cells, "absent");
        else
            add_figure_cell(grid, point->means[column].value * scale);
    }
}

struct grid grid_of_usage(const struct summary *summary, bool brief)
{
    const struct string_list *columns = &summary->table.columns;
    struct grid grid = start_grid(summary, NULL);

    for (size_t i = 0; i < summary->point_count; i++)
        string_list_printf(&grid.cells, "%d", summary->points[i].count);
    grid.width = grid.cells.count;
    for (size_t column = 0; column < columns->count; column++) {
        const enum usage usage = column_usage(columns->items[column]);

        if (usage < USAGE_COUNT && (usage_rows[usage].is_main || !brief))
            add_usage_row(&grid, summary, usage_rows[usage].label, column, 1);
        if (usage == USAGE_GFLOPS && summary->peak_gflops > 0)
            add_usage_row(&grid, summary, "% of the peak", column, 100 / summary->peak_gflops);
    }
    return grid;
}

struct grid grid_of_comparison(const struct summary *before, const struct summary *after)
{
    struct grid grid = start_grid(after, STRINGS("old (s)", "new (s)", "old / new", "new is"));

    for (size_t i = 0; i < after->point_count; i++) {
        const struct summary_point *point = &after->points[i];
        const size_t index = count_set_index(&before->table.counts, point->count);

        if (index == before->point_count)
            continue;

        const struct statistics *old = &before->points[index].time;
        const struct estimate ratio = statistics_ratio(old, &point->time);
        string_list_printf(&grid.cells, "%d", point->count);
        add_mean_cell(&grid, old->mean);
        add_mean_cell(&grid, point->time.mean);
        add_ratio_cell(&grid, ratio);
        string_list_add(&grid.cells, isnan(ratio.low) ? "too few samples"
                                     : ratio.low > 1  ? "faster"
                                     : ratio.high < 1 ? "slower"
                                                      : "no clear difference");
    }
    return grid;
}

/* Makes the cell safe for a terminal, and gives its width there. */
static size_t make_printable(char **cell)
{
    struct text printable = {0};
    size_t width = 0;

    text_add_printable(&printable, *cell, strlen(*cell), LONGEST_SHOWN);
    free(*cell);
    *cell = must(text_take(&printable));
    for (const char *at = *cell; *at; at++)
        width += (*at & 0xC0) != 0x80;
    return width;
}

void grid_add_text(struct grid grid, struct text *text)
{
    size_t *widths = must(calloc(grid.cells.count, sizeof(*widths)));
    size_t *widest = must(calloc(grid.width, sizeof(*widest)));

    for (size_t i = 0; i < grid.cells.count; i++) {
        widths[i] = make_printable(&grid.cells.items[i]);
        if (widths[i] > widest[i % grid.width])
            widest[i % grid.width] = widths[i];
    }
    for (size_t i = 0; i < grid.cells.count; i++)
        text_printf(text, "%*s%s%s", (int)(widest[i % grid.width] - widths[i]), "",
                    grid.cells.items[i], (i + 1) % grid.width ? "  " : "\n");
    free(widest);
    free(widths);
    string_list_free(&grid.cells);
}

/* Whether the time is a column that the program printed. */
static bool has_own_time(const struct summary *summary)
{
    const struct summary_point *point = summary->baseline;

    return point &&
           islessgreater(summary_usage(summary, point, USAGE_WALL_SECONDS), point->time.mean.value);
}

char *summary_method(const struct summary *summary)
{
    struct text text = {0};

    text_printf(&text, "%s, with 95%% intervals.",
                has_own_time(summary) ? "The program's own times" : "Times");
    if (summary->baseline)
        text_printf(&text, " Speed-up is against count %d.", summary->baseline->count);
    if (summary->trim != TRIM_NONE)
        text_printf(&text, " Trimmed by %s.", trim_names[summary->trim]);
    return must(text_take(&text));
}

static void add_line(struct text *text, const char *lead, const char *words)
{
    text_add(text, lead);
    text_add_printable(text, words, strlen(words), LONGEST_SHOWN);
}

void summary_add_text(const struct summary *summary, struct text *text)
{
    struct grid grids[] = {grid_of_times(summary), grid_of_metrics(summary),
                           grid_of_usage(summary, true)};
    char *method = summary_method(summary);

    add_line(text, "", summary->name);
    add_line(text, ": ", summary->point_count > 0 ? method : "No run has ended yet.");
    text_add(text, "\n");
    free(method);
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        if (grids[i].width > 1 && grids[i].cells.count > grids[i].width &&
            (i == 0 || summary->baseline)) {
            text_add(text, "\n");
            grid_add_text(grids[i], text);
        } else {
            string_list_free(&grids[i].cells);
        }
    }
    for (size_t i = 0; i < summary->warnings.count; i++) {
        add_line(text, i == 0 ? "\nWarning: " : "Warning: ", summary->warnings.items[i]);
        text_add(text, "\n");
    }
}
