#include "common/slice.h"

#include "tests/unit/support/testing.h"

static void null_is_the_empty_slice(void **state)
{
    (void)state;
    assert_int_equal(slice_of(NULL).length, 0);
    assert_true(slice_is(slice_of(NULL), ""));
    assert_true(slice_equals((struct slice){0}, slice_of("")));
}

static void comparisons_stop_at_the_length(void **state)
{
    const struct slice lab = {"laboratory", 3};

    (void)state;
    assert_true(slice_is(lab, "lab"));
    assert_false(slice_is(lab, "la"));
    assert_false(slice_is(lab, "labo"));
    assert_false(slice_is(lab, "LAB"));
    assert_true(slice_is_nocase(lab, "LAB"));
    assert_false(slice_is_nocase(lab, "LABO"));
}

static void only_a_whole_prefix_is_skipped(void **state)
{
    struct slice text = {"gres/gpu:2", 8};

    (void)state;
    assert_false(slice_skip(&text, "gres:"));
    assert_true(slice_skip(&text, "gres/"));
    assert_false(slice_skip(&text, "gpu:"));
    assert_true(slice_is(text, "gpu"));
}

static void items_lose_their_blanks_and_empty_ones_are_passed_over(void **state)
{
    struct slice rest = slice_of(" ,lab ,, two words;idle, ");
    struct slice item;

    (void)state;
    assert_true(slice_next(&rest, ",;", &item) && slice_is(item, "lab"));
    assert_true(slice_next(&rest, ",;", &item) && slice_is(item, "two words"));
    assert_true(slice_next(&rest, ",;", &item) && slice_is(item, "idle"));
    assert_false(slice_next(&rest, ",;", &item));
}

static void a_list_has_only_its_whole_items(void **state)
{
    (void)state;
    assert_true(slice_listed(slice_of("idle"), "lab, idle"));
    assert_false(slice_listed(slice_of("id"), "lab,idle"));
    assert_false(slice_listed(slice_of(""), "lab,,idle"));
    assert_false(slice_listed(slice_of("lab"), NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_is_the_empty_slice),
        cmocka_unit_test(comparisons_stop_at_the_length),
        cmocka_unit_test(only_a_whole_prefix_is_skipped),
        cmocka_unit_test(items_lose_their_blanks_and_empty_ones_are_passed_over),
        cmocka_unit_test(a_list_has_only_its_whole_items),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
