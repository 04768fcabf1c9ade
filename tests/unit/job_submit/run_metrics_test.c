#include "job_submit/recorder/run_metrics.h"

#include <stdio.h>

#include "common/units.h"
#include "tests/unit/support/testing.h"

static void the_series_are_bounded_and_lose_no_time(void **state)
{
    (void)state;
    struct run_metrics metrics = {0};
    struct text page = {0};
    char details[100];

    for (int i = 0; i < 1000; i++) {
        (void)snprintf(details, sizeof(details), ",\"user\":\"u\\\"%d\",\"gpus\":{\"t%d\":2}", i,
                       i < 600 ? 0 : i);
        run_metrics_count(&metrics, &(struct run){.end = 1, .details = details, .gpu.use = UNSET});
    }
    assert_int_equal(metrics.count, RUN_METRICS_PAIRS_MOST + RUN_METRICS_TYPES_MOST + 1);
    run_metrics_write(&metrics, &page);
    assert_contains(page.data, "held_seconds_total{user=\"\",gpu_type=\"t0\"} 200\n");
    assert_contains(page.data, "held_seconds_total{user=\"\",gpu_type=\"\"} 674\n");
    text_free(&page);
    run_metrics_free(&metrics);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_series_are_bounded_and_lose_no_time)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
