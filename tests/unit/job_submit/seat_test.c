#include "job_submit/model/seat.h"
#include "tests/unit/support/fixture.h"

static void a_seat_holds_exactly_the_limit(void **state)
{
    (void)state;
    struct request job = lab_job();

    for (job.gpu_quota = 1; job.gpu_quota < 1000; job.gpu_quota++) {
        const int64_t one = seat_charge(&job, 1).quota;

        assert_int_equal(SEAT_TOKENS / one, job.gpu_quota);
        assert_int_equal(seat_charge(&job, job.gpu_quota + 1).quota, SEAT_TOKENS);
    }
}

static void no_gpu_or_no_limit_costs_nothing(void **state)
{
    (void)state;
    const struct request job = fixture_job("gpu_ceiling=4");

    assert_int_equal(seat_charge(&job, 1).quota, 0);
    assert_int_equal(seat_charge(&job, 1).ceiling, SEAT_TOKENS / 4);
    assert_int_equal(seat_charge(&job, 0).ceiling, 0);
}

static void licences_read_back_as_written(void **state)
{
    (void)state;
    struct text text = {0};
    struct charge charge;

    seat_licenses(7, (struct charge){500000, 250000}, &text);

    const char *licenses = arena_adopt(&fixture.arena, &text);
    assert_string_equal(licenses, "gpu_limit_7:500000,gpu_ceiling_7:250000");
    assert_int_equal(seat_in(licenses, &charge), 7);
    assert_int_equal(charge.quota, 500000);
    assert_int_equal(charge.ceiling, 250000);
    seat_licenses(7, (struct charge){0, 3}, &text);
    assert_string_equal(arena_adopt(&fixture.arena, &text), "gpu_ceiling_7:3");
}

static void the_sites_own_licences_are_kept(void **state)
{
    (void)state;
    assert_int_equal(seat_in("matlab:2,gpu_limit_x,gpu_limit_1x:4", NULL), 0);
    assert_string_equal(seat_removed("a:2;gpu_limit_3=1,b|c,gpu_ceiling_3", &fixture.arena),
                        "a:2,b|c");
    assert_null(seat_removed("gpu_limit_3*1", &fixture.arena));
    assert_true(seat_is_named("license/gpu_ceiling_1=1"));
    assert_false(seat_is_named(NULL));
}

static void only_whole_seats_in_a_row_are_defined(void **state)
{
    (void)state;
    assert_int_equal(seats_defined(NULL), 0);
    assert_int_equal(seats_defined("a:1000000,gpu_limit_1:1000000,gpu_ceiling_1:1000000,"
                                   "gpu_limit_2:1000000,gpu_ceiling_2:2,"
                                   "gpu_limit_3:1000000,gpu_ceiling_3:1000000,"
                                   "gpu_limit_99999999999999999999:1000000"),
                     1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_seat_holds_exactly_the_limit),
        fixture_test(no_gpu_or_no_limit_costs_nothing),
        fixture_test(licences_read_back_as_written),
        fixture_test(the_sites_own_licences_are_kept),
        fixture_test(only_whole_seats_in_a_row_are_defined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
