#include <linux/perf_event.h>
#include <math.h>
#include <sys/wait.h>

#include "sweep/base/program.h"
#include "sweep/base/string_list.h"
#include "sweep/measure/measurement.h"
#include "sweep/measure/perf_counters.h"
#include "tests/unit/support/testing.h"

/* Page faults stand in for the hardware's events, which virtual machines seldom have. */
static void counters_follow_a_childs_children_and_add_up_by_weight(void **state)
{
    struct perf_counters counters = {
        {
            {USAGE_CYCLES, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1},
            {USAGE_FLOPS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 2},
            {USAGE_FLOPS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 8},
            {USAGE_INSTRUCTIONS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1},
            {USAGE_INSTRUCTIONS, PERF_TYPE_SOFTWARE, 9999, 1},
        },
        .count = 5};
    const struct program_setup setup = {-1, 1, 2, GROUP_SHARED};
    double usage[USAGE_COUNT];
    struct rusage used;

    (void)state;
    perf_counters_open(&counters);

    const bool offered = counters.files[0] >= 0;
    assert_int_equal(program_run(STRINGS("sh", "-c", "for i in 1 2 3 4 5; do env true; done"),
                                 setup, &used, NULL),
                     0);
    perf_counters_finish(&counters, usage);
    assert_true(isnan(usage[USAGE_INSTRUCTIONS]));
    if (offered) {
        assert_in_range(usage[USAGE_CYCLES], used.ru_minflt / 2, used.ru_minflt + used.ru_majflt);
        assert_true(usage[USAGE_FLOPS] == 10 * usage[USAGE_CYCLES]);
    } else {
        assert_true(isnan(usage[USAGE_CYCLES]) && isnan(usage[USAGE_FLOPS]));
    }
}

static void ranks_join_into_the_slowest_time_and_the_summed_work(void **state)
{
    const struct measurement first = {.usage = {[USAGE_WALL_SECONDS] = 4,
                                                [USAGE_USER_SECONDS] = 3,
                                                [USAGE_PEAK_MIB] = 10,
                                                [USAGE_FLOPS] = 6e9,
                                                [USAGE_CYCLES] = 5}};
    const struct measurement second = {.status = W_EXITCODE(3, 0),
                                       .unjoined = true,
                                       .usage = {[USAGE_WALL_SECONDS] = 2,
                                                 [USAGE_USER_SECONDS] = 1,
                                                 [USAGE_PEAK_MIB] = 30,
                                                 [USAGE_FLOPS] = 2e9,
                                                 [USAGE_CYCLES] = NAN}};
    struct text said = {0};
    struct text rest = {0};

    (void)state;
    measurement_format(&first, &said);
    text_add(&said, "srun: a remark\n1: ");
    measurement_format(&second, &said);
    text_add(&said, "conduct-sweep-task: 0 0 1.5");

    const struct measurement all = measurement_collect(text_string(&said), &rest);
    assert_int_equal(all.tasks, 2);
    assert_int_equal(WEXITSTATUS(all.status), 3);
    assert_false(all.unjoined);
    assert_true(all.usage[USAGE_WALL_SECONDS] == 4 && all.usage[USAGE_USER_SECONDS] == 4);
    assert_true(all.usage[USAGE_PEAK_MIB] == 30 && all.usage[USAGE_GFLOPS] == 2);
    assert_true(isnan(all.usage[USAGE_CYCLES]));
    assert_string_equal(text_string(&rest), "srun: a remark\nconduct-sweep-task: 0 0 1.5\n");
    text_free(&said);
    text_free(&rest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counters_follow_a_childs_children_and_add_up_by_weight),
        cmocka_unit_test(ranks_join_into_the_slowest_time_and_the_summed_work),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
