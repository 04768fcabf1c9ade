#include "common/slurm/nodelist.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/support/testing.h"

static bool add_name(const char *name, void *data)
{
    struct text *names = data;

    text_printf(names, "%s%s", names->length ? " " : "", name);
    return true;
}

static bool count_name(const char *name, void *count)
{
    (void)name;
    ++*(size_t *)count;
    return true;
}

static bool add_first_name(const char *name, void *names)
{
    return !add_name(name, names);
}

static bool assert_contained(const char *name, void *list)
{
    assert_true(nodelist_contains(list, name));
    return true;
}

static void assert_expands(const char *list, const char *expected)
{
    struct text names = {0};

    assert_int_equal(nodelist_each(list, add_name, &names), 0);
    assert_string_equal(text_string(&names), expected);
    nodelist_each(list, assert_contained, (void *)list);
    text_free(&names);
}

static void lists_expand_as_in_slurm(void **state)
{
    static const char *const cases[][2] = {
        {NULL, ""},
        {" ,", ""},
        {"a b,,c\td\ne", "a b c d e"},
        {"gpu[01-03,07],big", "gpu01 gpu02 gpu03 gpu07 big"},
        {"a[08-11]", "a08 a09 a10 a11"},
        {"a[8-011]", "a8 a9 a10 a11"},
        {"a[001-2]", "a001 a002"},
        {"a[0-1,00-01]", "a0 a1 a00 a01"},
        {"[1-2]", "1 2"},
        {"a[1-2]-ib", "a1-ib a2-ib"},
        {"a[1-2][3-4]", "a13 a14 a23 a24"},
        {"a[1-2]b[3-4]c[5-6]", "a1b3c5 a1b3c6 a2b3c5 a2b3c6 a1b4c5 a1b4c6 a2b4c5 a2b4c6"},
        {"a[1-,+2, 3]", "a1 a02 a03"},
        {"a[99999999999-100000000000]", "a99999999999 a100000000000"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_expands(cases[i][0], cases[i][1]);
}

static void an_invalid_list_has_no_names(void **state)
{
    static const char *const lists[] = {
        "ok,a[",
        "ok,a[1",
        "ok,a1]",
        "ok,a[]",
        "ok,a[1,]",
        "ok,a[1,,2]",
        "ok,a[3-1]",
        "ok,a[-1]",
        "ok,a[x]",
        "ok,a[1 2]",
        "ok,a[1-2-3]",
        "ok,a[[1]]",
        "ok,a[1-65536]",
        "ok,a[1-300]b[1-300]",
        "ok,a[0-9999999999999999999]",
        "ok,a[18446744073709551617]",
        "ok,[1][1][1][1][1][1][1][1][1][1][1][1][1][1][1][1][1]",
    };
    size_t count = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        assert_int_equal(nodelist_each(lists[i], count_name, &count), -1);
        assert_false(nodelist_contains(lists[i], "ok"));
    }
    assert_int_equal(count, 0);
}

static void the_limits_themselves_are_allowed(void **state)
{
    char list[300];
    size_t count = 0;

    (void)state;
    assert_int_equal(nodelist_each("a[1-256]b[1-256]", count_name, &count), 0);
    assert_int_equal(count, NODELIST_MOST);
    snprintf(list, sizeof(list), "%0253d[9-10]", 0);
    assert_int_equal(nodelist_each(list, assert_contained, list), 0);
    snprintf(list, sizeof(list), "%0254d[9-10]", 0);
    assert_int_equal(nodelist_each(list, count_name, &count), -1);
}

static void the_visitor_can_stop(void **state)
{
    struct text names = {0};

    (void)state;
    assert_int_equal(nodelist_each("a[1-3],b", add_first_name, &names), 0);
    assert_string_equal(text_string(&names), "a1");
    text_free(&names);
}

static void near_names_are_not_contained(void **state)
{
    static const char *const names[] = {
        NULL, "", "gpu", "gpu1", "gpu001", "gpu05", "gpu01x", "GPU01", "bi", "bigg", "r1", "r01-ib",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(nodelist_contains("gpu[01-04],big,r[1-2]-ib", names[i]));
    assert_true(nodelist_contains("a[1-11][10-11]", "a111"));
    assert_false(nodelist_contains("a[1-11][10-11]", "a11"));
}

static void neighbours_that_count_up_are_joined(void **state)
{
    static const char *const names[] = {
        "gpu01", "gpu02", "gpu03", "gpu07", "big", "n9", "n10", "n011", "one1",
    };
    struct text list = {0};

    (void)state;
    nodelist_compress(names, 0, &list);
    nodelist_compress(names, COUNT_OF(names), &list);
    assert_string_equal(text_string(&list), "gpu[01-03,07],big,n[9-10,011],one1");
    text_free(&list);
}

static void assert_round_trip(unsigned *seed)
{
    static const char *const stems[] = {"gpu", "r1n", "", "a-", "n12345678901234567890"};
    char storage[24][48];
    const char *names[COUNT_OF(storage)];
    struct text expected = {0};
    struct text list = {0};
    int stem = 0, width = 0, number = 0;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        stem = rand_r(seed) % 6 ? stem : rand_r(seed) % (int)COUNT_OF(stems);
        width = rand_r(seed) % 6 ? width : rand_r(seed) % 4;
        number = rand_r(seed) % 4 ? number + 1 : rand_r(seed) % 105;
        snprintf(storage[i], sizeof(storage[i]), "%s%0*d%s", stems[stem], width, number,
                 rand_r(seed) % 12 ? "" : "x");
        names[i] = storage[i];
        add_name(names[i], &expected);
    }
    nodelist_compress(names, COUNT_OF(names), &list);
    assert_expands(text_string(&list), text_string(&expected));
    text_free(&expected);
    text_free(&list);
}

static void a_compressed_list_expands_to_the_same_names(void **state)
{
    unsigned seed = 1;

    (void)state;
    for (int i = 0; i < 200; i++)
        assert_round_trip(&seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_expand_as_in_slurm),
        cmocka_unit_test(an_invalid_list_has_no_names),
        cmocka_unit_test(the_limits_themselves_are_allowed),
        cmocka_unit_test(the_visitor_can_stop),
        cmocka_unit_test(near_names_are_not_contained),
        cmocka_unit_test(neighbours_that_count_up_are_joined),
        cmocka_unit_test(a_compressed_list_expands_to_the_same_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
