#include "job_submit/facts/tags.h"

#include "common/text.h"
#include "tests/unit/support/testing.h"

/* `expected` has each value in angle brackets. */
static void assert_values(const char *comment, const char *key, const char *expected)
{
    struct text found = {0};
    const char *cursor = comment;
    struct slice value;

    while (tags_next(comment, &cursor, key, &value))
        text_printf(&found, "<%.*s>", (int)value.length, value.start);
    assert_string_equal(text_string(&found), expected);
    text_free(&found);
}

static void a_tag_is_found_however_it_is_typed(void **state)
{
    static const char *const comments[] = {
        "gpumem=20G",
        "GpuMem=20G",
        "gpumem = 20G",
        "run 3: gpumem=20G.",
        "a,gpumem=20G,b",
        "a;gpumem=20G;b",
        "(gpumem=20G)",
        "[gpumem=20G]!",
        "gpumem=\"20G\"",
        "gpumem='20G', yes",
        "\"gpumem=20G\"",
        "a\ngpumem=20G\r\nb",
        "--gpumem=20G",
        "\u201cgpumem=20G\u201d",
        "gpumem=\u201c20G\u201d",
        "a\u00a0gpumem=20G",
        "gpumem gpumem=20G",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(comments); i++)
        assert_values(comments[i], "gpumem", "<20G>");
}

static void prose_holds_no_tag(void **state)
{
    static const char *const comments[] = {
        NULL,
        "",
        "no debug here",
        "repurpose=debug",
        "my_purpose=debug",
        "2purpose=debug",
        "\u00e9purpose=debug",
        "purposes=debug",
        "purpose: debug",
        "purpose",
        "debugger",
        "the exception proves the rule",
        "exceptions=none",
        "benchmark of the debug build",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(comments); i++) {
        assert_values(comments[i], "purpose", "");
        assert_values(comments[i], "exception", "");
        assert_null(tags_purpose(comments[i]));
    }
}

static void a_number_keeps_its_unit_but_no_other_word(void **state)
{
    (void)state;
    assert_values("gpumem=20 GB", "gpumem", "<20 GB>");
    assert_values("gpumem=\"1.5 gib\" or so", "gpumem", "<1.5 gib>");
    assert_values("(gpumem=20 G).", "gpumem", "<20 G>");
    assert_values("gpumem=20 good runs", "gpumem", "<20>");
    assert_values("gpumem=20. G is next", "gpumem", "<20>");
    assert_values("gpumem=20G GB", "gpumem", "<20G>");
}

static void every_tag_of_a_key_is_found(void **state)
{
    (void)state;
    assert_values("gpumem=1G purpose=debug gpumem=2G,gpumem=3G", "gpumem", "<1G><2G><3G>");
    assert_values("gpumem= gpumem=2G gpumem=", "gpumem", "<><2G><>");
    assert_values("gpumem= purpose=debug", "gpumem", "<>");
}

static void a_reason_runs_to_the_end_without_its_quotes(void **state)
{
    static const char *const cases[][2] = {
        {"Exception = due Friday, sorry; thanks! \n", "<due Friday, sorry; thanks!>"},
        {"exception=\" due Friday \"", "<due Friday>"},
        {"exception='it's due'", "<it's due>"},
        {"exception=\u201cdue\u201d", "<due>"},
        {"exception=\"A\" or \"B\"", "<\"A\" or \"B\">"},
        {"exception=\"", "<\">"},
        {"exception=", "<>"},
        {"exception= ' ' ", "<>"},
        {"exception=a exception=b", "<a exception=b>"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_values(cases[i][0], "exception", cases[i][1]);
}

static void the_purpose_is_a_tag_or_the_whole_comment_and_debug_wins(void **state)
{
    static const char *const cases[][2] = {
        {"debug", "debug"},
        {" Benchmark.\n", "benchmark"},
        {"third try, PURPOSE=Benchmark", "benchmark"},
        {"purpose=benchmark purpose=debug", "debug"},
        {"purpose=debug purpose=benchmark", "debug"},
        {"exception=in a hurry purpose=debug", "debug"},
        {"purpose= purpose=debug", "debug"},
        {"benchmark exception=due on Friday", "benchmark"},
        {"Debug, exception=only on CUDA", "debug"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(tags_purpose(cases[i][0]), cases[i][1]);
    assert_null(tags_purpose("purpose=debugging"));
    assert_null(tags_purpose("exception=benchmark"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tag_is_found_however_it_is_typed),
        cmocka_unit_test(prose_holds_no_tag),
        cmocka_unit_test(a_number_keeps_its_unit_but_no_other_word),
        cmocka_unit_test(every_tag_of_a_key_is_found),
        cmocka_unit_test(a_reason_runs_to_the_end_without_its_quotes),
        cmocka_unit_test(the_purpose_is_a_tag_or_the_whole_comment_and_debug_wins),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
