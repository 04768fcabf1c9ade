#include "tests/unit/support/testing.h"
#include "web/base/tool_run.h"

static const struct web_account account = {.env = {"ONLY=this"}};

static void a_tool_gets_its_input_and_only_the_accounts_environment(void **state)
{
    struct tool_run env = {TOOL_WORDS("env"), .variable = "AND=that", .seconds = 300};
    struct tool_run shell = {TOOL_WORDS("sh"), slice_of("echo oh >&2; exit 3"), .seconds = 300};

    (void)state;
    assert_int_equal(tool_run(&env, &account), 0);
    assert_string_equal(text_string(&env.output), "AND=that\nONLY=this\n");
    assert_int_equal(tool_run(&shell, &account), 3);
    assert_string_equal(text_string(&shell.errors), "oh\n");
    tool_run_free(&env);
    tool_run_free(&shell);
}

static void one_that_hangs_or_is_missing_is_named(void **state)
{
    struct tool_run hung = {TOOL_WORDS("sleep", "3600"), .seconds = 1};
    struct tool_run missing = {.argv = TOOL_WORDS("/nonexistent/tool")};

    (void)state;
    assert_int_equal(tool_run(&hung, &account), -1);
    assert_true(hung.timed_out);
    assert_string_equal(text_string(&hung.errors), "sleep gave no answer in 1 s");
    assert_int_equal(tool_run(&missing, &account), -1);
    assert_contains(text_string(&missing.errors), "cannot run /nonexistent/tool");
    tool_run_free(&hung);
    tool_run_free(&missing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tool_gets_its_input_and_only_the_accounts_environment),
        cmocka_unit_test(one_that_hangs_or_is_missing_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
