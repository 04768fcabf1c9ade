#include "common/units.h"

#include <stdlib.h>

#include "tests/unit/support/testing.h"

#define REFUSED (-42)

struct example {
    const char *input;
    int64_t expected;
};

static void check(int (*parse)(const char *, int64_t *, struct problem *),
                  const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct problem problem = {0};
        int64_t value = REFUSED;
        int result = parse(examples[i].input, &value, &problem);
        if (value != examples[i].expected || (result < 0) != (value == REFUSED))
            fail_msg("\"%s\" gave %lld", examples[i].input, (long long)value);
        if (result < 0)
            assert_contains(problem.text, examples[i].input);
    }
}

static void sizes_are_read_as_slurm_and_people_write_them(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"20G", 20 * GIB},
        {" 20 gb ", 20 * GIB},
        {"20GiB", 20 * GIB},
        {"1.5T", 1536 * GIB},
        {"512", 512 * MIB},
        {".5k", 512},
        {"0", 0},
        {"", REFUSED},
        {"G", REFUSED},
        {"1,5G", REFUSED},
        {"16.000", REFUSED},
        {"-1G", REFUSED},
        {"20 gigs", REFUSED},
        {"8192P", REFUSED},
    };
    check(units_parse_size, examples, COUNT_OF(examples));
}

static void times_are_read_as_slurm_and_people_write_them(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {"90", 5400000},         {"1:30", 90000},
        {"1:00:30", 3630000},    {"1-2", 93600000},
        {"1-2:03", 93780000},    {"1-02:03:04", 93784000},
        {"500ms", 500},          {"1h30m", 5400000},
        {"1 H 30 min", 5400000}, {"1.5 hours", 5400000},
        {"2d", 172800000},       {" Infinite ", UNLIMITED},
        {"", REFUSED},           {"1h30", REFUSED},
        {"1m 2d", REFUSED},      {"1.5", REFUSED},
        {"1:2:3:4", REFUSED},    {"-5", REFUSED},
        {"1-", REFUSED},         {"999999999999d", REFUSED},
    };
    check(units_parse_duration, examples, COUNT_OF(examples));
}

static void integers_are_decimal_and_never_wrap(void **state)
{
    (void)state;
    static const struct example examples[] = {
        {" +7 ", 7},
        {"010", 10},
        {"-9223372036854775808", INT64_MIN},
        {"9223372036854775808", REFUSED},
        {"1,000", REFUSED},
        {"0x10", REFUSED},
        {"-", REFUSED},
    };
    check(units_parse_integer, examples, COUNT_OF(examples));
}

static void yes_and_no_have_several_spellings(void **state)
{
    (void)state;
    bool value = false;
    assert_true(units_parse_bool(" On ", &value, NULL) == 0 && value);
    assert_true(units_parse_bool("FALSE", &value, NULL) == 0 && !value);
    assert_int_equal(units_parse_bool("yes true", &value, NULL), -1);
    assert_int_equal(units_parse_bool("", &value, NULL), -1);
}

static void a_date_is_a_local_day_in_one_order(void **state)
{
    (void)state;
    time_t start;
    time_t end;
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    assert_int_equal(units_parse_date("2024-03-31", &start, &end, NULL), 0);
    assert_int_equal(start, 1711839600);
    assert_int_equal(end - start, 23 * HOUR);

    static const char *const refused[] = {"2023-02-29", "2024-13-01",  "31/01/2024",
                                          "01-02-2024", "31 Jan 2024", ""};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        struct problem problem;
        assert_int_equal(units_parse_date(refused[i], &start, &end, &problem), -1);
        assert_contains(problem.text, "YYYY-MM-DD");
    }
}

static void labels_read_as_slurm_options(void **state)
{
    (void)state;
    assert_string_equal(units_size_label(1536 * GIB).text, "1.5T");
    assert_string_equal(units_size_label(GIB - 1).text, "1G");
    assert_string_equal(units_size_label(0).text, "0B");
    assert_string_equal(units_size_label(INT64_MIN).text, "-8192P");
    assert_string_equal(units_mib_label(20 * KIB).text, "20G");
    assert_string_equal(units_mib_label(2 * KIB * KIB).text, "2T");
    assert_string_equal(units_mib_label(32000).text, "32000M");
    assert_string_equal(units_mib_label(0).text, "0M");
    assert_string_equal(units_duration_label(20 * MINUTE).text, "00:20:00");
    assert_string_equal(units_duration_label(DAY + 1).text, "1-00:00:01");
    assert_string_equal(units_duration_label(UNLIMITED).text, "UNLIMITED");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_slurm_and_people_write_them),
        cmocka_unit_test(times_are_read_as_slurm_and_people_write_them),
        cmocka_unit_test(integers_are_decimal_and_never_wrap),
        cmocka_unit_test(yes_and_no_have_several_spellings),
        cmocka_unit_test(a_date_is_a_local_day_in_one_order),
        cmocka_unit_test(labels_read_as_slurm_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
