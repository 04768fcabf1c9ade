#include "job_submit/recorder/log_output.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "joblog/log_line.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define CLUSTER(name) LINE_START("cluster") name "\n"

static struct log_output output;

static bool add(const char *string, size_t most)
{
    struct text line = {0};

    text_add(&line, string);
    const bool is_added = log_output_add(&output, &line, most);
    text_free(&line);
    return is_added;
}

static int log_line(const char *string)
{
    add(string, BACKLOG_FOR_ALL);
    return log_output_flush(&output, scratch_path("log"), NULL);
}

static int finish(void **state)
{
    log_output_free(&output);
    output = (struct log_output){0};
    return scratch_teardown(state);
}

static void each_new_file_starts_with_the_cluster_in_force(void **state)
{
    (void)state;
    struct stat status;

    log_line(CLUSTER("a"));
    log_line("1\n");
    assert_int_equal(rename(scratch_path("log"), scratch_path("log.1")), 0);
    add("2\n", BACKLOG_FOR_ALL);
    log_line(CLUSTER("b"));
    assert_string_equal(scratch_read("log.1"), CLUSTER("a") "1\n");
    assert_string_equal(scratch_read("log"), CLUSTER("a") "2\n" CLUSTER("b"));

    assert_int_equal(truncate(scratch_path("log"), 0), 0);
    log_line("3\n");
    assert_string_equal(scratch_read("log"), CLUSTER("b") "3\n");
    assert_int_equal(stat(scratch_path("log"), &status), 0);
    assert_int_equal(status.st_mode & 0027, 0);
}

static void a_torn_line_spoils_no_other(void **state)
{
    (void)state;
    scratch_write("log", "1\n{\"to");
    log_line("2\n");
    assert_string_equal(scratch_read("log"), "1\n{\"to\n2\n");
}

static void a_full_disk_tears_and_loses_no_line(void **state)
{
    (void)state;
    struct rlimit before;

    assert_ptr_not_equal(signal(SIGXFSZ, SIG_IGN), SIG_ERR);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8, before.rlim_max});
    const int first = log_line("first\nsecond\n");
    const int second = log_line("third\n");
    setrlimit(RLIMIT_FSIZE, &before);

    assert_true(first < 0 && second < 0);
    assert_string_equal(scratch_read("log"), "first\n");
    assert_int_equal(log_line("fourth\n"), 0);
    assert_string_equal(scratch_read("log"), "first\nsecond\nthird\nfourth\n");
}

static void the_backlog_is_bounded_and_drops_are_counted(void **state)
{
    (void)state;
    struct problem problem;

    for (int i = 0; i < 5; i++)
        assert_int_equal(add("line\n", 10), i < 2);
    assert_int_equal(output.dropped, 3);
    assert_int_equal(log_output_flush(&output, scratch_folder(), &problem), -1);
    assert_contains(problem.text, "Is a directory");
    assert_string_equal(output.backlog.data, "line\nline\n");
}

#define log_output_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        log_output_test(each_new_file_starts_with_the_cluster_in_force),
        log_output_test(a_torn_line_spoils_no_other),
        log_output_test(a_full_disk_tears_and_loses_no_line),
        log_output_test(the_backlog_is_bounded_and_drops_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
