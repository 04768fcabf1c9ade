#include "nodecheck/state/gpu_history.h"

#include "tests/unit/support/testing.h"

#define FIRST_DATE 1767225600

static struct gpu_history history;
static struct nvml_reading reading;
static struct nvml_work *const work = &reading.cards[0].work;

/* Reads the card after it has drawn that much for that long. Returns its seconds idle, or -1. */
static int64_t read_after(int64_t seconds, int64_t watts)
{
    struct gpu_card_use cards[NVML_CARDS_MAX] = {GPU_CARD_UNKNOWN};

    reading.date_ms += seconds * 1000;
    work->read_ms += seconds * 1000;
    work->energy_mj += seconds * 1000 * watts;
    gpu_history_add(&history, &reading, cards);
    return cards[0].idle_since < 0 ? -1 : reading.date_ms / 1000 - cards[0].idle_since;
}

/* A card that draws 60 W at rest is idle from its third reading, and since its first. */
static int start_idle(void **state)
{
    (void)state;
    history = (struct gpu_history){0};
    reading = (struct nvml_reading){.date_ms = FIRST_DATE * INT64_C(1000), .count = 1};
    *work = (struct nvml_work){.has_use = true, .size_mib = 81920, .power_mw = 60000};
    assert_int_equal(read_after(90, 60), -1);
    assert_int_equal(read_after(90, 60), -1);
    assert_int_equal(read_after(90, 60), 180);
    return 0;
}

static void assert_clock_restarts(void)
{
    assert_int_equal(read_after(90, 60), -1);
    assert_int_equal(read_after(90, 60), -1);
    assert_int_equal(read_after(90, 60), 180);
}

static void a_draw_that_wanders_is_no_work(void **state)
{
    (void)state;
    assert_int_equal(read_after(90, 66), 270);
    assert_int_equal(read_after(600, 55), 870);
}

static void each_sign_of_work_stops_the_clock(void **state)
{
    (void)state;
    work->is_active = true;
    assert_int_equal(read_after(90, 60), -1);
    work->is_active = false;
    assert_clock_restarts();
    work->memory_mib += 2;
    assert_int_equal(read_after(90, 60), -1);
    assert_clock_restarts();
    /* Four seconds at 300 W. */
    work->energy_mj += INT64_C(4) * 240 * 1000;
    assert_int_equal(read_after(90, 60), -1);
    assert_clock_restarts();
}

static void time_that_was_not_watched_is_not_idle(void **state)
{
    (void)state;
    work->has_use = false;
    assert_int_equal(read_after(90, 60), -1);
    work->has_use = true;
    assert_clock_restarts();
    reading.count = 0;
    assert_int_equal(read_after(90, 60), -1);
    reading.count = 1;
    assert_clock_restarts();
    work->read_ms += INT64_C(3600) * 1000;
    reading.date_ms += INT64_C(3600) * 1000;
    assert_clock_restarts();
    /* The date is set forward. */
    reading.date_ms += INT64_C(1800) * 1000;
    assert_clock_restarts();
    /* The driver is reloaded. */
    work->energy_mj = 1;
    assert_int_equal(read_after(90, 60), -1);
    assert_clock_restarts();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_draw_that_wanders_is_no_work, start_idle),
        cmocka_unit_test_setup(each_sign_of_work_stops_the_clock, start_idle),
        cmocka_unit_test_setup(time_that_was_not_watched_is_not_idle, start_idle),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
