#include "job_submit/facts/constraint.h"
#include "tests/unit/support/court.h"

static void and_and_or_bind_equally_from_the_left(void **state)
{
    (void)state;
    static const char *const MATCHING[] = {NULL,  "",      "a",     "a&b",     "a,b",
                                           "x|a", "x&y|a", "[x|a]", "a&(x|b)", "(x&y)|(a&b)"};
    static const char *const OTHERS[] = {"x", "ab", "a&x", "a|b&x", "[x|y]", "a&(x|y)"};

    for (size_t i = 0; i < COUNT_OF(MATCHING); i++)
        assert_true(constraint_matches(MATCHING[i], "a,b"));
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        assert_false(constraint_matches(OTHERS[i], "a,b"));
    assert_false(constraint_matches("a", NULL));
}

static void one_with_a_count_matches_any_feature_that_it_names(void **state)
{
    (void)state;
    assert_true(constraint_is_plain("a|b"));
    assert_false(constraint_is_plain("[a*2&x*1]"));
    assert_true(constraint_matches("[a*2&x*1]", "a"));
    assert_false(constraint_matches("[a*2&x*1]", "b"));
}

static void one_that_cannot_be_followed_rules_out_no_node(void **state)
{
    (void)state;
    assert_true(constraint_matches("(x", "a"));
    assert_true(constraint_matches("(((((((((x)))))))))", "a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        court_test(and_and_or_bind_equally_from_the_left),
        court_test(one_with_a_count_matches_any_feature_that_it_names),
        court_test(one_that_cannot_be_followed_rules_out_no_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
