#include "conduct/log/gpu_hours.h"

#include <math.h>
#include <stdio.h>

#include "conduct/log/log_print.h"

_Static_assert(HOURS_SUMS <= TOTAL_SUMS, "a total holds them");

void gpu_hours_add(double sums[HOURS_SUMS], const struct logged_run *run, int64_t gpus,
                   int64_t seconds, bool counts_wait)
{
    const double held = (double)gpus * (double)seconds / HOUR;

    sums[HOURS_RUNS]++;
    sums[HOURS_HELD] += held;
    if (run->gpu.use != UNSET) {
        sums[HOURS_SAMPLED] += held * (double)run->gpu.sampled / 100;
        sums[HOURS_USED] += held * (double)(run->gpu.sampled * run->gpu.use) / 10000;
    }
    if (counts_wait && run->waited != UNSET) {
        sums[HOURS_WAITED] += (double)run->waited / HOUR;
        sums[HOURS_WAITS]++;
    }
}

double gpu_hours_used(const double sums[HOURS_SUMS])
{
    return sums[HOURS_SAMPLED] > 0 ? sums[HOURS_USED] : NAN;
}

double gpu_hours_mean_use(const double sums[HOURS_SUMS])
{
    return sums[HOURS_SAMPLED] > 0 ? 100 * sums[HOURS_USED] / sums[HOURS_SAMPLED] : NAN;
}

double gpu_hours_mean_wait(const double sums[HOURS_SUMS])
{
    return sums[HOURS_WAITS] > 0 ? sums[HOURS_WAITED] / sums[HOURS_WAITS] : NAN;
}

void gpu_hours_put(json_object *object, const double sums[HOURS_SUMS])
{
    log_put_decimal(object, "runs", sums[HOURS_RUNS], 0);
    log_put_decimal(object, "gpu_hours", sums[HOURS_HELD], 4);
    log_put_decimal(object, "sampled_hours", sums[HOURS_SAMPLED], 4);
    log_put_decimal(object, "used_hours", gpu_hours_used(sums), 4);
    log_put_decimal(object, "gpu_use", gpu_hours_mean_use(sums), 0);
    log_put_decimal(object, "waited_hours", sums[HOURS_WAITS] > 0 ? sums[HOURS_WAITED] : NAN, 4);
    log_put_decimal(object, "mean_wait_hours", gpu_hours_mean_wait(sums), 4);
}

struct hours_labels gpu_hours_labels(const double sums[HOURS_SUMS])
{
    struct hours_labels labels = {.used = "-", .use = "-", .waited = "-", .mean_wait = "-"};

    snprintf(labels.runs, sizeof(labels.runs), "%.0f", sums[HOURS_RUNS]);
    snprintf(labels.held, sizeof(labels.held), "%.1f", sums[HOURS_HELD]);
    snprintf(labels.sampled, sizeof(labels.sampled), "%.1f", sums[HOURS_SAMPLED]);
    if (sums[HOURS_SAMPLED] > 0) {
        snprintf(labels.used, sizeof(labels.used), "%.1f", sums[HOURS_USED]);
        snprintf(labels.use, sizeof(labels.use), "%.0f%%", gpu_hours_mean_use(sums));
    }
    if (sums[HOURS_WAITS] > 0) {
        snprintf(labels.waited, sizeof(labels.waited), "%s",
                 log_span_label(llround(sums[HOURS_WAITED] * HOUR)).text);
        snprintf(labels.mean_wait, sizeof(labels.mean_wait), "%s",
                 log_span_label(llround(gpu_hours_mean_wait(sums) * HOUR)).text);
    }
    return labels;
}
