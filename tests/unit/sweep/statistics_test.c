#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "common/problem.h"
#include "sweep/results/statistics.h"
#include "tests/unit/support/testing.h"

#define TRIALS 4000
#define MOST_SAMPLES 30

#define assert_near(value, expected, margin) assert_true(fabs((value) - (expected)) <= (margin))

static void draw(double *values, size_t n, double mean, double deviation)
{
    for (size_t i = 0; i < n; i++)
        values[i] = mean + deviation * sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

static bool holds(struct estimate interval, double truth)
{
    return interval.low <= truth && truth <= interval.high;
}

static void t_matches_its_closed_forms_and_its_limit(void **state)
{
    (void)state;
    assert_near(statistics_t975(1), tan(M_PI * 0.475), 1e-9);
    assert_near(statistics_t975(2), 0.95 * sqrt(2 / (1 - 0.95 * 0.95)), 1e-9);
    assert_near(statistics_t975(9), 2.262157163, 1e-8);
    assert_near(statistics_t975(1e6), 1.959966, 1e-6);
}

static void a_small_sample_has_its_textbook_figures(void **state)
{
    double values[] = {5, 2, 4, 9, 4, 5, 7, 4};
    const struct statistics result = statistics_of(values, COUNT_OF(values));

    (void)state;
    assert_near(result.mean.value, 5, 1e-12);
    assert_near(result.median, 4.5, 0);
    assert_near(result.min, 2, 0);
    assert_near(result.stddev, sqrt(32.0 / 7), 1e-12);
    assert_near(result.mean.high, 5 + 2.364624252 * sqrt(32.0 / 7 / 8), 1e-8);
}

static void one_value_has_no_interval_and_none_has_no_mean(void **state)
{
    const struct statistics one = statistics_of((double[]){2}, 1);
    const struct statistics same = statistics_of((double[]){4, 4}, 2);
    const struct statistics none = statistics_of(NULL, 0);

    (void)state;
    assert_true(one.mean.value == 2 && isnan(one.mean.low) && isnan(one.stddev));
    assert_true(statistics_ratio(&same, &one).value == 2);
    assert_true(isnan(statistics_ratio(&same, &one).low));
    assert_true(statistics_ratio(&same, &same).high == 1);
    assert_true(isnan(none.mean.value) && isnan(statistics_ratio(&same, &none).value));
}

/* How often the interval of n normal values holds their true mean. */
static double coverage(size_t n, enum trim trim)
{
    double values[MOST_SAMPLES];
    int hits = 0;

    srand48(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t kept = 0;

        draw(values, n, 10, 1);

        const struct fences fences = statistics_fences(values, n, trim);
        for (size_t i = 0; i < n; i++)
            if (values[i] >= fences.low && values[i] <= fences.high)
                values[kept++] = values[i];
        hits += holds(statistics_of(values, kept).mean, 10);
    }
    print_message("%zu samples, trim %s: %.1f%%\n", n, trim_names[trim], 100.0 * hits / TRIALS);
    return (double)hits / TRIALS;
}

static void the_interval_holds_the_true_mean_95_times_in_100(void **state)
{
    (void)state;
    assert_near(coverage(3, TRIM_NONE), 0.95, 0.01);
    assert_near(coverage(10, TRIM_NONE), 0.95, 0.01);
    assert_near(coverage(30, TRIM_NONE), 0.95, 0.01);
}

static void after_a_trim_it_holds_it_less_often(void **state)
{
    (void)state;
    assert_true(coverage(10, TRIM_IQR) < 0.92);
    assert_near(coverage(10, TRIM_OESA), 0.70, 0.03);
    assert_near(coverage(30, TRIM_OESA), 0.14, 0.03);
}

/* With a true ratio of 1, the rest is how often `compare` sees a difference that is not there. */
static void the_interval_of_a_ratio_holds_it_95_times_in_100(void **state)
{
    static const struct {
        size_t n_above, n_below;
        double ratio, noise_above, noise_below;
    } cases[] = {{10, 10, 1, 0.05, 0.05}, {10, 10, 8, 0.01, 0.15}, {5, 30, 3, 0.1, 0.02}};
    double values[MOST_SAMPLES];

    (void)state;
    srand48(2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int hits = 0;

        for (int trial = 0; trial < TRIALS; trial++) {
            draw(values, cases[i].n_above, cases[i].ratio, cases[i].ratio * cases[i].noise_above);

            const struct statistics above = statistics_of(values, cases[i].n_above);
            draw(values, cases[i].n_below, 1, cases[i].noise_below);

            const struct statistics below = statistics_of(values, cases[i].n_below);
            hits += holds(statistics_ratio(&above, &below), cases[i].ratio);
        }
        print_message("ratio %g: %.1f%%\n", cases[i].ratio, 100.0 * hits / TRIALS);
        assert_near((double)hits / TRIALS, 0.95, 0.012);
    }
}

static void nothing_is_an_outlier_among_four_or_without_a_spread(void **state)
{
    (void)state;
    for (enum trim trim = 0; trim < TRIM_COUNT; trim++)
        assert_true(isinf(statistics_fences((double[]){1, 1, 1, 99}, 4, trim).high));
    assert_true(isinf(statistics_fences((double[]){1, 1, 1, 1, 2}, 5, TRIM_MAD).high));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(t_matches_its_closed_forms_and_its_limit),
        cmocka_unit_test(a_small_sample_has_its_textbook_figures),
        cmocka_unit_test(one_value_has_no_interval_and_none_has_no_mean),
        cmocka_unit_test(the_interval_holds_the_true_mean_95_times_in_100),
        cmocka_unit_test(after_a_trim_it_holds_it_less_often),
        cmocka_unit_test(the_interval_of_a_ratio_holds_it_95_times_in_100),
        cmocka_unit_test(nothing_is_an_outlier_among_four_or_without_a_spread),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
