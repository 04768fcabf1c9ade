#include <stdlib.h>
#include <time.h>

#include "common/problem.h"
#include "nodecheck/slurm/slurmd_log.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

/* 2021-03-03T09:41:07 in Berlin, and 02:30 on the night in which that hour came twice. */
#define MORNING_MS INT64_C(1614760867000)
#define SECOND_HALF_PAST_TWO_MS INT64_C(1635643800000)

static const char *failure_in(const char *line, int64_t since_ms)
{
    struct slurmd_log_scan scan = {.since_ms = since_ms};

    slurmd_log_read_line(line, &scan);
    return scan.failure ? scan.failure : "";
}

static void a_failure_counts_if_it_may_have_come_since(void **state)
{
    static const struct {
        const char *line;
        const char *failure;
    } cases[] = {
        {"[2021-03-03T09:41:07.500] error: [job 7] epilog failed status=1:0", "Epilog error"},
        {"[2021-03-03T09:41:07.499] error: [job 7] epilog failed status=1:0", ""},
        {"[2021-03-03T09:41:07] error: JobId=7 prolog failed status=0:9", "Prolog error"},
        {"[2021-03-03T09:41:06+01:00] error: JobId=7 prolog failed status=0:9", ""},
        {"[2021-03-03T09:41:08] error: JobId=7 SLUID=sD0NMB2S239900 epilog failed status=1:0",
         "Epilog error"},
        {"[2021-03-03T09:41:08] error: SLUID=sD0NMB2S239900 prolog failed status=1:0",
         "Prolog error"},
        {"[Mar 03 09:41:07] error: [job 7] epilog failed status=1:0", "Epilog error"},
        {"[123456] error: [job 7] epilog failed status=1:0", "Epilog error"},
        {"[2021-03-03T09:41:08.000] [7.0] error: TaskEpilog failed status=1", ""},
        {"[2021-03-03T09:41:08.000] error: Could not open /a epilog failed status=1", ""},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(failure_in(cases[i].line, MORNING_MS + 500), cases[i].failure);
    assert_string_equal(
        failure_in("[2021-10-31T02:30:00.000] error: [job 7] epilog failed status=1:0",
                   SECOND_HALF_PAST_TWO_MS),
        "Epilog error");
    assert_string_equal(
        failure_in("[2021-10-31T01:59:00.000] error: [job 7] epilog failed status=1:0",
                   SECOND_HALF_PAST_TWO_MS - 5400000),
        "");
}

static void a_log_is_whole_only_if_it_reaches_back_far_enough(void **state)
{
    struct slurmd_log_scan scan = {.since_ms = MORNING_MS};

    (void)state;
    slurmd_log_scan(scratch_write("log", "[2021-03-03T09:00:00.000] started\n[2021-03-03T10"),
                    &scan);
    assert_true(scan.is_whole);
    assert_int_equal(scan.offset, 34);
    slurmd_log_scan(scratch_write("log", "[2021-03-03T10:00:00.000] a\n"), &scan);
    assert_false(scan.is_whole);
    slurmd_log_scan("", &scan);
    assert_false(scan.is_whole);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failure_counts_if_it_may_have_come_since),
        scratch_test(a_log_is_whole_only_if_it_reaches_back_far_enough),
    };

    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
