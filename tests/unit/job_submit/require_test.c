/* require(): modules load with their policy, in its sandbox, and keep their last good versions. */
#include <stdio.h>

#include "job_submit/engine/policy_run.h"
#include "tests/unit/support/fixture.h"
#include "tests/unit/support/lua_jumps.h"

/* The policy warns with what its top, `code`, has left in `word`. */
static void write_policy(const char *id, const char *code)
{
    fixture_policy(id, arena_printf(&fixture.arena,
                                    "%s\nreturn { check = function(_, ctx) ctx.warn(word) end }",
                                    code));
}

static void assert_says(const char *message)
{
    assert_true(fixture_submit(""));
    assert_string_equal(fixture.message, message);
}

static void a_module_runs_once_for_each_policy(void **state)
{
    (void)state;
    fixture_policy("lib/counter", "\xEF\xBB\xBFreturn { n = 0 }\r\n");
    fixture_policy("lib/add", "require('counter').n = require('counter').n + 1");
    write_policy("a", "assert(require('add') == true) require('add') word = require('counter').n");
    write_policy("b", "word = require('counter').n");
    fixture_load("");
    assert_string_equal(fixture.problems, "");
    assert_int_equal(fixture.rulebook->rule_count, 2);
    assert_says("[a] Warning: 1\n[b] Warning: 0");
}

static void each_mistake_is_named_with_its_file_and_line(void **state)
{
    (void)state;
    static const char *const CASES[][3] = {
        {"require('../a')", "", "a.lua:1: require takes the NAME of lib/NAME.lua"},
        {"require('/m')", "", "\"/m\" is none"},
        {"require('m.lua')", "", "\"m.lua\" is none"},
        {"require('lib/m')", "", "\"lib/m\" is none"},
        {"require('m\\0')", "", "require takes the NAME"},
        {"require('')", "", "require takes the NAME"},
        {"require()", "", "a.lua:1: bad argument #1 to 'require'"},
        {"require('gone')", "", "conduct.d/lib/gone.lua: No such file or directory"},
        {"require('m')", "\nreturn {", "lib/m.lua:2: "},
        {"require('m')", "\n\nos.exit()", "lib/m.lua:3: undefined global 'os'"},
        {"require('m')", "\x1bLua", "lib/m.lua: attempt to load a binary chunk"},
        {"require('m')", "require('n')", "lib/n.lua:1: lib/m.lua is required in a circle"},
        {"require('m')", "while true do end", "lib/m.lua:1: ran out of time"},
        {"pcall(require, 'm')", "return ('x'):rep(1 << 40)", "ran out of memory"},
    };

    fixture_policy("lib/n", "require('m')");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        write_policy("a", CASES[i][0]);
        fixture_policy("lib/m", CASES[i][1]);
        fixture_load(strstr(CASES[i][2], "time") ? "time_budget = 200ms" : "");
        assert_contains(fixture.problems, CASES[i][2]);
        assert_contains(fixture.problems, "a is NOT enforced");
    }
}

static void a_failure_in_a_call_names_the_module(void **state)
{
    (void)state;
    fixture_policy("lib/m", "return function(job)\nreturn job.nodez end");
    fixture_policy("a", "return { check = require('m') }");
    fixture_load("");
    fixture_submit("");
    assert_contains(fixture_finding(OUTCOME_FAILED), "lib/m.lua:2: job has no field 'nodez'");

    fixture_hooks("a", NULL, "require('m')");
    fixture_load("");
    fixture_submit("");
    assert_contains(fixture_finding(OUTCOME_FAILED), "a.lua:1: require works only while");
}

static void a_renewal_reads_no_file(void **state)
{
    (void)state;
    fixture_policy("lib/m", "return 'old'");
    write_policy("a", "word = require('m') .. tostring(pcall(require, 'late') and '!' or '')");
    fixture_load("");
    fixture_policy("lib/m", "return 'new'");
    fixture_policy("lib/late", "");
    assert_int_equal(policy_renew(fixture.rulebook->rules[0].policy), 0);
    assert_says("[a] Warning: old");
    fixture_load("");
    assert_says("[a] Warning: new!");
}

static void each_policy_keeps_the_modules_with_which_it_last_loaded(void **state)
{
    (void)state;
    fixture_policy("lib/m", "return { old = function() return 'old' end }");
    write_policy("a", "word = require('m').old()");
    write_policy("b", "word = require('m').old()");
    fixture_load("");

    fixture_policy("lib/m", "return { new = function() return 'new' end }");
    write_policy("a", "word = require('m').new()");
    for (int reload = 0; reload < 3; reload++) {
        fixture_load("");
        assert_contains(fixture.problems, "b keeps its last good version");
        assert_int_equal(fixture.rulebook->stale_count, 1);
        assert_says("[a] Warning: new\n[b] Warning: old");
    }

    fixture_load("memory_budget = 1K"); /* in which nothing loads */
    assert_int_equal(rename(scratch_path("conduct.d"), scratch_path("moved")), 0);
    fixture_load("");
    assert_says("[a] Warning: new\n[b] Warning: old");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_module_runs_once_for_each_policy),
        fixture_test(each_mistake_is_named_with_its_file_and_line),
        fixture_test(a_failure_in_a_call_names_the_module),
        fixture_test(a_renewal_reads_no_file),
        fixture_test(each_policy_keeps_the_modules_with_which_it_last_loaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
