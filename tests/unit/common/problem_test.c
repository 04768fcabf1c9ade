#include "common/problem.h"

#include <errno.h>

#include "common/utf8.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/testing.h"

static void a_problem_can_wrap_itself(void **state)
{
    (void)state;
    struct problem problem;
    assert_int_equal(problem_set(&problem, "line %d", 3), -1);
    problem_set(&problem, "in a.conf: %s", problem.text);
    assert_string_equal(problem.text, "in a.conf: line 3");
}

static void nobody_has_to_listen(void **state)
{
    (void)state;
    assert_int_equal(problem_set(NULL, "lost"), -1);
    assert_int_equal(problem_set_errno(NULL, "lost"), -1);
    problem_list_add(NULL, "lost");
    assert_int_equal(problem_list_total(NULL), 0);
}

static void a_long_sentence_is_cut_between_characters(void **state)
{
    (void)state;
    for (int padding = 500; padding < 512; padding++) {
        struct problem problem;
        problem_set(&problem, "%*s€€€€€€", padding, "");
        size_t length = strlen(problem.text);
        assert_true(utf8_is_valid(problem.text, length));
        assert_string_equal(problem.text + length - 3, "...");
    }
}

static void the_cause_survives_a_long_path(void **state)
{
    (void)state;
    struct problem problem;
    errno = ENOSPC;
    problem_set_errno(&problem, "cannot write %2000s", "x");
    assert_int_equal(errno, ENOSPC);
    assert_contains(problem.text, "...: No space left on device");
}

static void a_list_counts_what_it_cannot_keep(void **state)
{
    (void)state;
    struct problem_list list = {0};
    allocation_fail_at(1);
    problem_list_add(&list, "no memory for this one");
    assert_true(allocation_restore());
    for (int i = 0; i < 105; i++)
        problem_list_add(&list, "number %d", i);

    assert_int_equal(list.count, 100);
    assert_string_equal(list.items[99].text, "number 99");
    assert_int_equal(problem_list_total(&list), 106);
    problem_list_clear(&list);
    assert_int_equal(problem_list_total(&list), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_problem_can_wrap_itself),
        cmocka_unit_test(nobody_has_to_listen),
        cmocka_unit_test(a_long_sentence_is_cut_between_characters),
        cmocka_unit_test(the_cause_survives_a_long_path),
        cmocka_unit_test(a_list_counts_what_it_cannot_keep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
