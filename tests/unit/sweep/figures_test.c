#include <math.h>

#include "sweep/measure/figures.h"
#include "tests/unit/support/testing.h"

static struct problem problem;
static double values[FIGURES_MOST];

static int extract(const char *metric, const char *header, const char *output)
{
    struct string_list metrics = {0};
    struct figures figures = {0};
    FILE *file = fmemopen((char *)output, strlen(output), "r");

    string_list_extend(&metrics, STRINGS(metric));

    int result = figures_prepare(&figures, &metrics, header, &problem);
    if (result == 0)
        result = figures_read(&figures, file, values, &problem);
    fclose(file);
    figures_free(&figures);
    string_list_free(&metrics);
    return result;
}

static void a_metric_is_its_last_number_however_it_is_spelt(void **state)
{
    static const char *const cases[][2] = {
        {"r=rate=(\\S+)", "rate=1\nrate=1250.5\nrate=unknown\n"},
        {"r=rate: ([\\d.]+)", "rate: 1\rrate: 1250.5.\r\n"},
        {"r=^(\\d+\\.\\d+) MB/s$", "1250.5 MB/s"},
        {"r=rate(.*)", "rate   1.2505D+03 \n"},
        {"r=rate (\\S+)", "rate 1250,5\n"},
        {"r=rate (\\S+)", "rate 1,250.5, fast\n"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(extract(cases[i][0], NULL, cases[i][1]), 0);
        assert_true(values[0] == 1250.5);
    }
}

static void a_header_takes_the_last_row_that_fits(void **state)
{
    (void)state;
    assert_int_equal(extract(NULL, "N, Method, Time", "N,Method,Time\n4,cg,9\n4,cg,1.125\n1,2\n"),
                     0);
    assert_true(values[0] == 4 && isnan(values[1]) && values[2] == 1.125);
    assert_int_equal(extract(NULL, "N;Tempo", "4;0,25\nbye\n"), 0);
    assert_true(values[1] == 0.25);
}

static void each_mistake_is_named(void **state)
{
    static const char *const cases[][4] = {
        {"rate", NULL, "x", "NAME=REGEX"},
        {"=(x)", NULL, "x", "the name of a figure"},
        {"r=(x", NULL, "x", "--metric r=(x: "},
        {"r=rate", NULL, "x", "needs parentheses"},
        {"Status=(x)", NULL, "x", "its own column"},
        {"time=(x)", "N,Time", "x", "two figures"},
        {"r=rate (\\S+)", NULL, "rate nan\n", "printed no number for r"},
        {"r=rate (\\S+)", NULL, "rate 1,250\n", "printed no number for r"},
        {"seconds=took (\\S+)", NULL, "took 0.00\n", "not above zero"},
        {NULL, "N,Time", "4,slow\n", "no row that fits"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(extract(cases[i][0], cases[i][1], cases[i][2]), -1);
        assert_contains(problem.text, cases[i][3]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_metric_is_its_last_number_however_it_is_spelt),
        cmocka_unit_test(a_header_takes_the_last_row_that_fits),
        cmocka_unit_test(each_mistake_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
