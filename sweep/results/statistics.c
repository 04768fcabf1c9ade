#include "sweep/results/statistics.h"

#include <float.h>
#include <math.h>

#include "sweep/base/must.h"

#define FEWEST_FOR_OUTLIERS 5

const char *const trim_names[TRIM_COUNT] = {
    [TRIM_NONE] = "none", [TRIM_IQR] = "iqr",   [TRIM_FAR] = "far",
    [TRIM_MAD] = "mad",   [TRIM_OESA] = "oesa",
};

/*
 * P(|T| < t): the regularised incomplete beta function at t^2 / (t^2 + freedom), with parameters
 * 1/2 and freedom/2. Its hypergeometric series has only positive terms.
 */
static double central_probability(double t, double freedom)
{
    const double x = t * t / (t * t + freedom);
    const double b = freedom / 2;
    double term = 1;
    double sum = 0;

    for (int k = 0; term > sum * DBL_EPSILON; k++) {
        sum += term;
        term *= x * (b + 0.5 + k) / (1.5 + k);
    }
    return 2 * sum * sqrt(x / M_PI) * exp(b * log1p(-x) + lgamma(b + 0.5) - lgamma(b));
}

double statistics_t975(double freedom)
{
    double low = 1.9; /* the normal distribution has 1.96, and one degree of freedom 12.7 */
    double high = 13;

    while (high - low > 1e-12) {
        const double middle = (low + high) / 2;

        *(central_probability(middle, freedom) < 0.95 ? &low : &high) = middle;
    }
    return low;
}

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Interpolated linearly, as by R, NumPy and spreadsheets. */
static double quantile(const double *sorted, size_t n, double fraction)
{
    const double position = fraction * (double)(n - 1);
    const size_t below = (size_t)position;

    if (below + 1 == n)
        return sorted[below];
    return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

struct statistics statistics_of(double *values, size_t n)
{
    struct statistics result = {n, {NAN, NAN, NAN}, NAN, NAN, NAN};
    double mean = 0;
    double squares = 0;

    if (n == 0)
        return result;
    qsort(values, n, sizeof(*values), compare_values);
    for (size_t i = 0; i < n; i++) { /* Welford's method, which loses no digits */
        const double step = values[i] - mean;

        mean += step / (double)(i + 1);
        squares += step * (values[i] - mean);
    }
    result.mean.value = mean;
    result.median = quantile(values, n, 0.5);
    result.min = values[0];
    if (n > 1) {
        result.stddev = sqrt(squares / (double)(n - 1));

        const double half = statistics_t975((double)(n - 1)) * result.stddev / sqrt((double)n);
        result.mean.low = mean - half;
        result.mean.high = mean + half;
    }
    return result;
}

static double variance_of_log_mean(const struct statistics *sample)
{
    return pow(sample->stddev / sample->mean.value, 2) / (double)sample->n;
}

struct estimate statistics_ratio(const struct statistics *above, const struct statistics *below)
{
    const double ratio = above->mean.value / below->mean.value;
    const double a = variance_of_log_mean(above);
    const double b = variance_of_log_mean(below);

    if (!isfinite(a + b))
        return (struct estimate){ratio, NAN, NAN};
    if (a + b == 0)
        return (struct estimate){ratio, ratio, ratio};

    const double share = a / (a + b);
    const double freedom = 1 / (share * share / (double)(above->n - 1) +
                                (1 - share) * (1 - share) / (double)(below->n - 1));
    const double factor = exp(statistics_t975(freedom) * sqrt(a + b));
    return (struct estimate){ratio, ratio / factor, ratio * factor};
}

static struct fences mad_fences(const double *sorted, size_t n)
{
    const double median = quantile(sorted, n, 0.5);
    double *distances = must(calloc(n, sizeof(*distances)));

    for (size_t i = 0; i < n; i++)
        distances[i] = fabs(sorted[i] - median);
    qsort(distances, n, sizeof(*distances), compare_values);

    const double mad = quantile(distances, n, 0.5);
    const double reach = mad > 0 ? 3.5 * mad / 0.6745 : INFINITY;
    free(distances);
    return (struct fences){median - reach, median + reach};
}

struct fences statistics_fences(double *values, size_t n, enum trim method)
{
    if (n < FEWEST_FOR_OUTLIERS || method == TRIM_NONE)
        return (struct fences){-INFINITY, INFINITY};
    qsort(values, n, sizeof(*values), compare_values);

    const double first = quantile(values, n, 0.25);
    const double third = quantile(values, n, 0.75);
    switch (method) {
    case TRIM_IQR:
        return (struct fences){first - 1.5 * (third - first), third + 1.5 * (third - first)};
    case TRIM_FAR:
        return (struct fences){-INFINITY, third + 3 * (third - first)};
    case TRIM_MAD:
        return mad_fences(values, n);
    default:
        return (struct fences){-INFINITY, quantile(values, n, 0.6667)};
    }
}
