#include "common/metrics.h"

#include "tests/unit/support/allocation.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

static int write_page(void)
{
    static const double bounds[] = {0.001, 0.5};
    struct metrics_histogram histogram = {.bounds = bounds, .bound_count = COUNT_OF(bounds)};
    metrics_observe(&histogram, 0.5);
    metrics_observe(&histogram, 2);
    const struct metrics_label labels[] = {{"rule", "a\"b\\\n\xff"}, {"outcome", "ok"}};

    struct text page = {0};
    metrics_add_family(&page, "jobs_total", METRICS_COUNTER, "Jobs.");
    metrics_add_sample(&page, "jobs_total", labels, COUNT_OF(labels), 12345678901);
    metrics_add_family(&page, "hook_seconds", METRICS_HISTOGRAM, "Time.");
    metrics_add_histogram(&page, "hook_seconds", NULL, 0, &histogram);
    int result = metrics_write(scratch_path("a.prom"), &page, NULL);
    text_free(&page);
    return result;
}

static void a_page_is_in_the_text_format(void **state)
{
    (void)state;
    assert_int_equal(write_page(), 0);
    assert_string_equal(scratch_read("a.prom"),
                        "# HELP jobs_total Jobs.\n"
                        "# TYPE jobs_total counter\n"
                        "jobs_total{rule=\"a\\\"b\\\\ \\\\xff\",outcome=\"ok\"} 12345678901\n"
                        "# HELP hook_seconds Time.\n"
                        "# TYPE hook_seconds histogram\n"
                        "hook_seconds_bucket{le=\"0.001\"} 0\n"
                        "hook_seconds_bucket{le=\"0.5\"} 1\n"
                        "hook_seconds_bucket{le=\"+Inf\"} 2\n"
                        "hook_seconds_sum 2.5\n"
                        "hook_seconds_count 2\n");
}

static void half_a_page_is_never_written(void **state)
{
    (void)state;
    bool failed = true;
    for (size_t nth = 1; failed; nth++) {
        allocation_fail_at(nth);
        int result = write_page();
        failed = allocation_restore();
        assert_int_equal(result < 0, failed);
        assert_int_equal(scratch_read("a.prom") == NULL, failed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_page_is_in_the_text_format),
        scratch_test(half_a_page_is_never_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
