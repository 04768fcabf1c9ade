#include "joblog/gpu_meter.h"

#include "common/units.h"
#include "tests/unit/support/testing.h"

#define NOT_IDLE GPU_USE_UNKNOWN

/* A sample of one card, which the scan finds at once, and which stands for 300 seconds. */
static void note(struct gpu_meter *meter, int64_t time, struct gpu_card_use card)
{
    struct gpu_reading reading = {0};

    gpu_reading_add(&reading, card, time, time + 300);
    gpu_meter_note(meter, &reading, time);
}

static void a_figure_is_weighted_by_how_long_it_held(void **state)
{
    (void)state;
    struct gpu_meter meter = {0};

    note(&meter, 1100, (struct gpu_card_use){100, 9000, 16000, NOT_IDLE});
    note(&meter, 1400, (struct gpu_card_use){20, 1000, 16000, NOT_IDLE});
    const struct gpu_figures figures = gpu_meter_finish(&meter, 1500, 500);
    assert_int_equal(figures.use, 80);
    assert_int_equal(figures.sampled, 80);
    assert_int_equal(figures.memory, 9000);
    assert_int_equal(figures.idle, 0);
}

static void what_is_unknown_is_neither_unused_nor_idle(void **state)
{
    (void)state;
    struct gpu_meter meter = {0};

    note(&meter, 1000, GPU_CARD_UNKNOWN);
    note(&meter, 1100, (struct gpu_card_use){GPU_USE_UNKNOWN, 500, 16000, NOT_IDLE});
    struct gpu_figures figures = gpu_meter_finish(&meter, 2000, 1000);
    assert_true(figures.use == UNSET && figures.sampled == UNSET && figures.idle == UNSET);
    assert_int_equal(figures.memory, 500);

    /* The node goes quiet. */
    note(&meter, 3000, (struct gpu_card_use){90, 500, 16000, NOT_IDLE});
    figures = gpu_meter_finish(&meter, 6000, 3000);
    assert_int_equal(figures.use, 90);
    assert_int_equal(figures.sampled, 10);
}

static void idle_time_counts_once_and_only_as_far_as_it_was_seen(void **state)
{
    (void)state;
    struct gpu_meter meter = {0};

    note(&meter, 1120, (struct gpu_card_use){0, 0, 16000, 1000});
    note(&meter, 1300, (struct gpu_card_use){0, 0, 16000, 1000});
    note(&meter, 1400, (struct gpu_card_use){0, 0, 16000, NOT_IDLE});
    note(&meter, 1620, (struct gpu_card_use){0, 0, 16000, 1500});
    assert_int_equal(gpu_meter_finish(&meter, 1900, 900).idle, 7);
}

static void a_clock_that_is_ahead_loses_no_time(void **state)
{
    (void)state;
    struct gpu_meter meter = {0};
    struct gpu_reading reading = {0};

    gpu_reading_add(&reading, (struct gpu_card_use){50, 0, 16000, NOT_IDLE}, 1050, 1350);
    for (int64_t now = 1000; now < 1100; now += 10)
        gpu_meter_note(&meter, &reading, now);
    assert_int_equal(gpu_meter_finish(&meter, 1100, 200).sampled, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_figure_is_weighted_by_how_long_it_held),
        cmocka_unit_test(what_is_unknown_is_neither_unused_nor_idle),
        cmocka_unit_test(idle_time_counts_once_and_only_as_far_as_it_was_seen),
        cmocka_unit_test(a_clock_that_is_ahead_loses_no_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
