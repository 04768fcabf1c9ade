#include "job_submit/recorder/run_metrics.h"

#include "common/metrics.h"
#include "common/units.h"

enum run_sum {
    SUM_RUNS,
    SUM_WAITED,
    SUM_HELD,
    SUM_SAMPLED,
    SUM_USED,
    SUM_COUNT
};

static const struct {
    const char *name, *help;
} families[SUM_COUNT] = {
    [SUM_RUNS] = {"conduct_gpu_runs_total", "Runs with such GPUs that have ended."},
    [SUM_WAITED] = {"conduct_gpu_waited_seconds_total", "Their time from submission to start."},
    [SUM_HELD] = {"conduct_gpu_held_seconds_total", "Their GPUs times their length."},
    [SUM_SAMPLED] = {"conduct_gpu_sampled_seconds_total", "Held time in which the use is known."},
    [SUM_USED] = {"conduct_gpu_used_seconds_total", "Sampled time with a kernel running."},
};

struct run_series {
    const char *user, *type;
    double sums[SUM_COUNT];
    struct run_series *next;
};

/* NULL if it is new and there are `most` already, or for want of memory. */
static struct run_series *series_of(struct run_metrics *metrics, struct slice user,
                                    struct slice type, size_t most)
{
    struct run_series **link = &metrics->series;

    while (*link && !(slice_is(user, (*link)->user) && slice_is(type, (*link)->type)))
        link = &(*link)->next;
    if (*link || metrics->count >= most)
        return *link;

    const struct run_series series = {.user = arena_slice(&metrics->arena, user),
                                      .type = arena_slice(&metrics->arena, type)};
    if (series.user && series.type && (*link = arena_array(&metrics->arena, 1, sizeof(series)))) {
        **link = series;
        metrics->count++;
    }
    return *link;
}

void run_metrics_hide_people(struct run_metrics *metrics, bool hides_people)
{
    if (metrics->hides_people != hides_people)
        run_metrics_free(metrics);
    metrics->hides_people = hides_people;
}

void run_metrics_count(struct run_metrics *metrics, const struct run *run)
{
    const struct slice others = slice_of("");
    struct run_facts facts = run_line_facts(run->details);

    for (struct gpu_total gpus; run_line_next_gpus(&facts.gpus, &gpus);) {
        const double held = (double)gpus.count * (double)(run->end - run->start);
        struct run_series *series =
            metrics->hides_people
                ? NULL
                : series_of(metrics, facts.user, gpus.type, RUN_METRICS_PAIRS_MOST);

        if (!series)
            series = series_of(metrics, others, gpus.type,
                               RUN_METRICS_PAIRS_MOST + RUN_METRICS_TYPES_MOST);
        if (!series && !(series = series_of(metrics, others, others, SIZE_MAX)))
            return;
        series->sums[SUM_RUNS]++;
        series->sums[SUM_WAITED] += (double)facts.waited;
        series->sums[SUM_HELD] += held;
        if (run->gpu.use != UNSET) {
            series->sums[SUM_SAMPLED] += held * (double)run->gpu.sampled / 100;
            series->sums[SUM_USED] += held * (double)(run->gpu.sampled * run->gpu.use) / 10000;
        }
    }
}

void run_metrics_write(const struct run_metrics *metrics, struct text *page)
{
    for (size_t sum = 0; sum < SUM_COUNT; sum++) {
        metrics_add_family(page, families[sum].name, METRICS_COUNTER, families[sum].help);
        for (const struct run_series *series = metrics->series; series; series = series->next) {
            const struct metrics_label labels[] = {{"user", series->user},
                                                   {"gpu_type", series->type}};

            metrics_add_sample(page, families[sum].name, labels, 2, series->sums[sum]);
        }
    }
}

void run_metrics_free(struct run_metrics *metrics)
{
    arena_free(&metrics->arena);
    *metrics = (struct run_metrics){0};
}
