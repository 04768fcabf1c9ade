#include "job_submit/model/constraint.h"
#include "tests/unit/support/fixture.h"

/* On a cluster of one kind. */
static struct constraint_match match(const char *constraint, const char *names)
{
    const struct node_kind kind = {.spec.features = names};
    struct features features;

    assert_int_equal(features_init(&features, &kind, 1, &fixture.arena, &fixture.arena), 0);
    return constraint_match(constraint, &features, &fixture.arena);
}

static bool meets(const char *constraint, const char *names)
{
    return constraint_is_met(match(constraint, names), 0);
}

static void and_and_or_bind_equally_from_the_left(void **state)
{
    (void)state;
    static const char *const MATCHING[] = {NULL,  "",      "a",     "a&b",     "a,b",
                                           "x|a", "x&y|a", "[x|a]", "a&(x|b)", "(x&y)|(a&b)"};
    static const char *const OTHERS[] = {"x",     "ab",      "a&x",          "a|b&x",
                                         "[x|y]", "a&(x|y)", "[(a&x)|(b&y)]"};

    for (size_t i = 0; i < COUNT_OF(MATCHING); i++)
        assert_true(meets(MATCHING[i], "a,b"));
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        assert_false(meets(OTHERS[i], "a,b"));
    assert_false(meets("a", NULL));
}

static void one_with_a_count_matches_any_feature_that_it_names(void **state)
{
    (void)state;
    assert_false(constraint_has_count("a|b"));
    assert_true(constraint_has_count("[a*2&x*1]"));
    assert_true(meets("[a*2&x*1]", "a"));
    assert_false(meets("[a*2&x*1]", "b"));
}

static void one_that_cannot_be_followed_rules_out_no_node(void **state)
{
    (void)state;
    assert_true(meets("(x", "a"));
    assert_true(meets("x)", "a"));
    assert_true(meets("(((x)))", "a"));
}

static void one_that_slurm_may_read_otherwise_binds_nothing(void **state)
{
    (void)state;
    static const char *const BINDING[] = {"x",       "a&x",   "a&x|y",      "(a|b)&x",
                                          "x&[a|b]", "[x|y]", "(a&x)|(b&y)"};
    static const char *const OTHERS[] = {"(a)x", "[a]x", "x(a)", "a|b&x", "x&[(y&z)|(a&b)]", "x*1"};

    for (size_t i = 0; i < COUNT_OF(BINDING); i++)
        assert_false(constraint_allows(match(BINDING[i], "a,b"), 0));
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++) {
        assert_false(meets(OTHERS[i], "a,b"));
        assert_true(constraint_allows(match(OTHERS[i], "a,b"), 0));
    }
}

static void each_of_many_kinds_is_matched_by_its_own_features(void **state)
{
    (void)state;
    const size_t count = (size_t)3 * KINDS_PER_WORD;
    struct node_kind *kinds = arena_array(&fixture.arena, count, sizeof(*kinds));
    struct features features;

    for (size_t k = 0; k < count; k++)
        kinds[k].spec.features = arena_printf(&fixture.arena, "n%zu,rack%zu,ib", k, k % 7);
    assert_int_equal(features_init(&features, kinds, count, &fixture.arena, &fixture.arena), 0);

    const struct constraint_match found =
        constraint_match("ib&(rack3|n191|n0)", &features, &fixture.arena);
    for (size_t k = 0; k < count; k++)
        assert_int_equal(constraint_is_met(found, k), k % 7 == 3 || k == 191 || k == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(and_and_or_bind_equally_from_the_left),
        fixture_test(one_with_a_count_matches_any_feature_that_it_names),
        fixture_test(one_that_cannot_be_followed_rules_out_no_node),
        fixture_test(one_that_slurm_may_read_otherwise_binds_nothing),
        fixture_test(each_of_many_kinds_is_matched_by_its_own_features),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
