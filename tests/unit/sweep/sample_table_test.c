#include <math.h>

#include "sweep/base/sample_table.h"
#include "tests/unit/support/testing.h"

static int parse(struct sample_table *table, const char *text, struct problem *problem)
{
    return sample_table_parse(table, text, strlen(text), problem);
}

static void each_way_to_save_a_file_gives_the_same_runs(void **state)
{
    static const char *const files[] = {
        "count,seconds\n1,1234.5\n2,1.125\n",
        "count,seconds\r1,1234.5\r2,1.125",
        "\357\273\277Count;SECONDS\r\n1;1234,5\r\n2;1,125\r\n",
        "sep=;\ncount;seconds\n1;1.234,5\n2;1,125\n",
        "count;seconds\n1;1234.5\n2;1.125\n",
        "count;seconds\n1;1\302\240234,5\n2,00;1,125\n",
        "Heat, \"run 3;;\n\n;;\ncount;seconds;\n;;\n1;1234,5;\n\n2;1,125;\n;;\n",
        "count\tseconds\n1\t1,234.5\n2\t1.125\n",
        "\"count\",\"seconds\"\n\"1\",\"1234,5\"\n\"2\",\"1,125\"\n",
        "note, Tempo , N\n\"a,\n\"\"b\"\"\", 1.2345e3, 1\n# no run\nnote,Tempo,N\n, +1.125 , 2\n",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct sample_table table = {0};
        struct problem problem = {""};

        parse(&table, files[i], &problem);
        assert_string_equal(problem.text, "");
        assert_int_equal(table.row_count, 2);
        assert_true(table.rows[0].count == 1 && table.rows[0].values[0] == 1234.5);
        assert_true(table.rows[1].count == 2 && table.rows[1].values[0] == 1.125);
        sample_table_free(&table);
    }
}

static void what_is_wrong_or_ambiguous_is_named(void **state)
{
    static const char *const cases[][2] = {
        {"", "no row names the columns"},
        {"count,mean\n1,2\n", "no row names the columns"},
        {"count,seconds,Seconds\n", "two columns are called"},
        {"count,seconds\n1,2\n\n2,1,5\n", "line 4: it has more cells than the header"},
        {"count;seconds\n1;1.234\n", "line 2: \"1.234\" may have three decimals"},
        {"count,seconds\n1,\"1,234\"\n", "\"1,234\" may have three decimals"},
        {"count,seconds\n1.5,2\n", "the count \"1.5\""},
        {"count,seconds\nTotal,2\n", "the count \"Total\""},
        {"count,seconds\n9999999,2\n", "a count is from 1 to"},
        {"count,seconds\n1,\n", "the time \"\""},
        {"count,seconds\n1,0\n", "the time \"0\""},
        {"count,seconds\n1,-2\n", "the time \"-2\""},
        {"count,seconds\n1,nan\n", "the time \"nan\""},
        {"count,seconds\n1,1e999\n", "the time \"1e999\""},
        {"count,seconds\n1,1.2.3\n", "the time \"1.2.3\""},
        {"count;seconds\n1;1.234.567\n", "has several points"},
        {"count,seconds\n1,20 ms\n", "the time \"20 ms\""},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample_table table = {0};
        struct problem problem;

        assert_int_equal(parse(&table, cases[i][0], &problem), -1);
        assert_contains(problem.text, cases[i][1]);
        sample_table_free(&table);
    }
}

static void a_failed_run_needs_no_time_and_keeps_its_reason(void **state)
{
    struct sample_table table = {0};
    struct problem problem;

    (void)state;
    assert_int_equal(parse(&table,
                           "count,sample,seconds,status,note,rate,job,output\n"
                           "4,1,,exited with 3,odd,7,17,output/4-1.txt\n"
                           "2,1,0.5,OK,,n/a,17,output/2-1.txt\n",
                           &problem),
                     0);
    assert_string_equal(table.rows[0].failure, "exited with 3");
    assert_string_equal(table.rows[0].output, "output/4-1.txt");
    assert_null(table.rows[1].failure);
    assert_int_equal(table.columns.count, 2);
    assert_true(table.rows[0].values[1] == 7 && isnan(table.rows[1].values[1]));
    assert_int_equal(table.counts.items[0], 2);
    sample_table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_to_save_a_file_gives_the_same_runs),
        cmocka_unit_test(what_is_wrong_or_ambiguous_is_named),
        cmocka_unit_test(a_failed_run_needs_no_time_and_keeps_its_reason),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
