#include "sweep/results/sweep_summary.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "sweep/base/must.h"
#include "sweep/base/sample_columns.h"
#include "sweep/plan/host_record.h"
#include "sweep/plan/sweep_progress.h"

#define FEW_SAMPLES 5
#define NOISY_SHARE 0.05
#define FAILURES_LISTED 3

/* Gathers a column of the count's good runs whose time is within the fences. */
static size_t gather(const struct sample_table *table, int count, size_t column,
                     struct fences fences, double *values)
{
    size_t n = 0;

    for (size_t i = 0; i < table->row_count; i++) {
        const struct sample_row *row = &table->rows[i];

        if (row->count == count && !row->failure && row->values[0] >= fences.low &&
            row->values[0] <= fences.high && !isnan(row->values[column]))
            values[n++] = row->values[column];
    }
    return n;
}

static void compute_point(struct summary *summary, struct summary_point *point, double *values)
{
    const struct sample_table *table = &summary->table;
    const struct fences open = {-INFINITY, INFINITY};
    const size_t good = gather(table, point->count, 0, open, values);
    const struct fences fences =
        statistics_fences(values, good, summary->trim == TRIM_NONE ? TRIM_IQR : summary->trim);
    const struct fences kept = summary->trim == TRIM_NONE ? open : fences;

    for (size_t i = 0; i < table->row_count; i++)
        point->failed += table->rows[i].count == point->count && table->rows[i].failure;
    point->outliers = good - gather(table, point->count, 0, fences, values);
    point->time = statistics_of(values, gather(table, point->count, 0, kept, values));
    point->means = must(arena_array(&summary->arena, table->columns.count, sizeof(*point->means)));
    for (size_t i = 0; i < table->columns.count; i++)
        point->means[i] = statistics_of(values, gather(table, point->count, i, kept, values)).mean;
}

static void compute_speedup(const struct summary_point *baseline, struct summary_point *point)
{
    const double ideal = baseline ? (double)point->count / baseline->count : NAN;
    const struct estimate speedup = !baseline ? (struct estimate){NAN, NAN, NAN}
                                    : point == baseline
                                        ? (struct estimate){1, 1, 1}
                                        : statistics_ratio(&baseline->time, &point->time);

    point->speedup = speedup;
    point->efficiency =
        (struct estimate){speedup.value / ideal, speedup.low / ideal, speedup.high / ideal};
}

static bool has_few(const struct summary_point *point)
{
    return point->time.n > 0 && point->time.n < FEW_SAMPLES;
}

static bool is_noisy(const struct summary_point *point)
{
    return point->time.mean.high > point->time.mean.value * (1 + NOISY_SHARE);
}

static bool has_outliers(const struct summary_point *point)
{
    return point->outliers > 0;
}

/* Adds "At count 1, 2: WORDS." for the counts that are so, if any. */
static void warn_at(struct summary *summary, bool (*is_so)(const struct summary_point *),
                    const char *words)
{
    struct text counts = {0};

    for (size_t i = 0; i < summary->point_count; i++)
        if (is_so(&summary->points[i]))
            text_printf(&counts, "%s%d", counts.length ? ", " : "", summary->points[i].count);
    if (counts.length > 0)
        string_list_printf(&summary->warnings, "At count %s: %s.", text_string(&counts), words);
    text_free(&counts);
}

static int compare_runs(const void *a, const void *b)
{
    const struct sample_row *first = a;
    const struct sample_row *second = b;

    return first->count != second->count ? first->count - second->count
                                         : first->sample - second->sample;
}

static void warn_of_failures(struct summary *summary)
{
    const struct sample_table *table = &summary->table;
    struct sample_row *good = must(arena_array(&summary->arena, table->row_count, sizeof(*good)));
    size_t good_count = 0;

    for (size_t i = 0; i < table->row_count; i++)
        if (!table->rows[i].failure && table->rows[i].sample > 0)
            good[good_count++] = table->rows[i];
    qsort(good, good_count, sizeof(*good), compare_runs);
    for (size_t i = table->row_count; i-- > 0;) {
        const struct sample_row *row = &table->rows[i];
        struct text warning = {0};

        if (!row->failure || bsearch(row, good, good_count, sizeof(*good), compare_runs) ||
            ++summary->unreplaced > FAILURES_LISTED)
            continue;
        text_printf(&warning, "A run at count %d failed: %s.", row->count, row->failure);
        if (row->output)
            text_printf(&warning, " Its output is in %s.", row->output);
        string_list_take(&summary->warnings, &warning);
    }
    if (summary->unreplaced > FAILURES_LISTED)
        string_list_printf(&summary->warnings, "Earlier runs failed too, %zu in all.",
                           summary->unreplaced);
}

static void warn_of_hosts(struct summary *summary)
{
    json_object *first = json_object_array_get_idx(summary->hosts, 0);
    const int cpus = json_object_get_int(json_object_object_get(first, "cpus"));
    const bool one_node = summary->plan.local || summary->plan.mode != SWEEP_MPI;
    bool differ = false;

    for (size_t i = 1; i < json_object_array_length(summary->hosts); i++) {
        json_object *other = json_object_array_get_idx(summary->hosts, i);

        differ = differ ||
                 strcmp(host_record_value(first, "cpu"), host_record_value(other, "cpu")) != 0 ||
                 strcmp(host_record_value(first, "gpus"), host_record_value(other, "gpus")) != 0;
    }
    if (differ)
        string_list_add(&summary->warnings,
                        "The batches ran on different CPUs or GPUs, so their times may not "
                        "compare. --constraint or --nodelist keeps a sweep to one kind.");
    if (one_node && cpus > 0 && cpus < count_set_largest(&summary->plan.counts))
        string_list_printf(&summary->warnings,
                           "The machine offered only %d CPU(s), so larger counts shared them.",
                           cpus);
}

double summary_usage(const struct summary *summary, const struct summary_point *point,
                     enum usage usage)
{
    for (size_t column = 0; column < summary->table.columns.count; column++)
        if (column_usage(summary->table.columns.items[column]) == usage)
            return point->means[column].value;
    return NAN;
}

/* Binding puts the main thread on one core, and with it every process that it starts. */
static void warn_of_one_core(struct summary *summary)
{
    const struct summary_point *last = &summary->points[summary->point_count - 1];
    const double cores = (summary_usage(summary, last, USAGE_USER_SECONDS) +
                          summary_usage(summary, last, USAGE_SYSTEM_SECONDS)) /
                         summary_usage(summary, last, USAGE_WALL_SECONDS);

    if (last->count > 1 && last->speedup.value < 1.2 && cores > 0.8 && cores < 1.05)
        string_list_printf(&summary->warnings,
                           "At count %d the program kept only one core busy. Is it built with "
                           "OpenMP? If it starts processes instead, set OMP_PROC_BIND=false.",
                           last->count);
}

void summary_compute(struct summary *summary)
{
    const struct sample_table *table = &summary->table;
    double *values = must(arena_array(&summary->arena, table->row_count, sizeof(*values)));

    summary->point_count = table->counts.total;
    summary->points =
        must(arena_array(&summary->arena, summary->point_count, sizeof(*summary->points)));
    for (size_t i = 0; i < summary->point_count; i++) {
        struct summary_point *point = &summary->points[i];

        point->count = table->counts.items[i];
        compute_point(summary, point, values);
        if (!summary->baseline && point->time.n > 0)
            summary->baseline = point;
        compute_speedup(summary->baseline, point);
    }

    warn_of_failures(summary);
    if (summary->baseline && summary->baseline != summary->points)
        string_list_printf(&summary->warnings,
                           "No run at count %d was good, so speed-up is against count %d.",
                           summary->points->count, summary->baseline->count);
    warn_at(summary, has_few, "fewer than 5 samples, which is too few to trust");
    warn_at(summary, is_noisy,
            "noisy, with an interval wider than 5% of the mean each way. Take more samples, or "
            "use a quieter machine");
    warn_at(summary, has_outliers,
            summary->trim == TRIM_NONE
                ? "outliers, which stay in the figures unless --trim drops them"
                : "outliers were dropped, so the intervals are too narrow to hold 95%");
}

static int load_folder(struct summary *summary, const char *folder, struct problem *problem)
{
    struct plan *plan = &summary->plan;
    struct progress progress = {0};

    if (plan_load(plan, folder, problem) < 0 ||
        sample_table_read(&summary->table, plan_path(plan, SAMPLES_FILE).text, problem) < 0)
        return -1;
    summary->name = basename(plan->folder);
    summary->hosts = host_record_read(plan);
    summary_compute(summary);
    warn_of_hosts(summary);
    if (summary->baseline && plan->mode == SWEEP_OPENMP)
        warn_of_one_core(summary);
    progress_count(&progress, plan, &summary->table);
    summary->missing = progress.total - progress.done;
    if (summary->missing > 0)
        string_list_printf(&summary->warnings,
                           "%zu of %zu samples are missing. Unless the sweep is still running, "
                           "`conduct sweep resume` takes them.",
                           summary->missing, progress.total);
    progress_free(&progress);
    return 0;
}

int summary_load(struct summary *summary, const char *path, struct problem *problem)
{
    struct stat status;

    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return load_folder(summary, path, problem);
    if (sample_table_read(&summary->table, path, problem) < 0)
        return -1;
    if (summary->table.row_count == 0)
        return problem_set(problem, "%s has a header, but no runs", path);
    summary->name = basename(path);
    summary_compute(summary);
    return 0;
}

const char *summary_count_noun(const struct summary *summary)
{
    return !summary->plan.folder ? "count" : summary->plan.mode == SWEEP_MPI ? "ranks" : "threads";
}

bool summary_has_column(const struct summary *summary, size_t column)
{
    for (size_t i = 0; i < summary->point_count; i++)
        if (!isnan(summary->points[i].means[column].value))
            return true;
    return false;
}

bool summary_is_metric(const struct summary *summary, size_t column)
{
    const char *name = summary->table.columns.items[column];

    return column_usage(name) == USAGE_COUNT && !column_is_time(name) && !column_is_count(name) &&
           summary_has_column(summary, column);
}

void summary_free(struct summary *summary)
{
    arena_free(&summary->arena);
    json_object_put(summary->hosts);
    string_list_free(&summary->warnings);
    sample_table_free(&summary->table);
    plan_free(&summary->plan);
    *summary = (struct summary){0};
}
