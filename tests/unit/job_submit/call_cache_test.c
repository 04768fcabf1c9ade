/* When the call cache answers, and when Lua is entered. call_cache_property_test.c compares
 * verdicts. */
#include "tests/unit/support/fixture.h"

/* Counting breaks the promise of `pure`, and so shows when Lua is entered. */
static void load_counter(const char *declaration, const char *reads)
{
    fixture_policy("counter",
                   arena_printf(&fixture.arena,
                                "local calls = 0 return { %s rewrite = function(job, ctx)"
                                " local _ = %s calls = calls + 1 job.nice = calls end }",
                                declaration, reads));
    fixture_load("");
}

static int64_t calls_after(const char *fields)
{
    assert_true(fixture_submit(fields));
    return fixture.verdict.job.nice;
}

static void lua_is_entered_only_for_new_answers_or_a_new_cluster(void **state)
{
    (void)state;
    load_counter("pure = true,", "job.name");
    assert_int_equal(calls_after("name=a"), 1);
    assert_int_equal(calls_after("name=a tasks=4"), 1);
    assert_int_equal(calls_after("name=b"), 2);
    assert_int_equal(calls_after("name=a"), 1);
    fixture_use_cluster(lab_spec());
    assert_int_equal(calls_after("name=a"), 3);
}

static void what_cannot_be_asked_again_sets_no_cached(void **state)
{
    static const char *const READS[] = {
        "ctx.now",          "job.env.HOME",          "ctx.jobs()",
        "ctx.candidates()", "ctx.commands('train')", "ctx.log('x')"};

    (void)state;
    for (size_t i = 0; i <= COUNT_OF(READS); i++) {
        load_counter(i < COUNT_OF(READS) ? "pure = true," : "",
                     i < COUNT_OF(READS) ? READS[i] : "1");
        assert_int_equal(calls_after(""), 1);
        assert_int_equal(calls_after(""), 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(lua_is_entered_only_for_new_answers_or_a_new_cluster),
        fixture_test(what_cannot_be_asked_again_sets_no_cached),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
