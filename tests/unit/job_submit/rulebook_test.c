#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "job_submit/engine/rulebook_stamp.h"
#include "tests/unit/support/fixture.h"
#include "tests/unit/support/lua_jumps.h"

static const char SAYS_MAX[] = "ctx.reject('max is {max}', nil, {})";

static void rules_run_by_order_and_then_by_name(void **state)
{
    (void)state;
    fixture_hooks("b", NULL, "ctx.reject('b')");
    fixture_hooks("a", NULL, "ctx.reject('a')");
    fixture_policy(
        "c", "\xEF\xBB\xBFreturn { order = 1, check = function(_, ctx) ctx.reject('c') end }");
    scratch_write("conduct.d/.#a.lua", "an editor's file");
    scratch_write("conduct.d/a.lua.orig", "another");
    fixture_load("");
    assert_string_equal(fixture.problems, "");
    fixture_submit("");
    assert_string_equal(fixture.message, "[c] c\n[a] a\n[b] b");
}

static void a_broken_policy_is_named_and_the_others_are_enforced(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"\nreturn {{", "a.lua:2: "},
        {"\n\nos.exit()", "a.lua:3: undefined global 'os'"},
        {"return ('x'):rep(1 << 40)", "ran out of memory"},
        {"", "a policy must end with"},
        {"return {}", "needs a check or a rewrite"},
        {"return { chek = error }", "unknown key 'chek'"},
        {"return { check = 1 }", "check must be a function"},
        {"return { check = error, code = 'x' }", "code must be policy,"},
        {"return { check = error, settings = { 1 } }", "settings must have names"},
        {"return { check = error, settings = { mode = 1 } }", "every rule has the setting mode"},
        {"return { check = error, settings = { f = error } }", "the setting f must be"},
        {"return { check = error, settings = { f = { type = 1 } } }", "no list of words"},
        {"return { check = error, settings = { f = { {} } } }", "no list of words"},
        {"return { check = error, settings = { f = { lab = 60 } } }", "no list of words"},
        {"return { check = error, settings = { f = { 1000 } } }", "no list of words"},
        {"return { check = error, settings = { f = { 'rm -rf' } } }", "no list of words"},
        {"return { check = error, settings = { t = conduct.duration('soon') } }",
         "the setting t: "},
        {"local s = {} for i = 1, 65 do s['s' .. i] = 1 end return { settings = s }", "at most 64"},
    };
    fixture_hooks("b", NULL, SAYS_MAX);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        fixture_policy("a", CASES[i][0]);
        fixture_load("[a]\nmode = warn");
        assert_contains(fixture.problems, CASES[i][1]);
        assert_contains(fixture.problems, "a.lua");
        assert_contains(fixture.problems, "; a is NOT enforced\n");
        assert_lacks(fixture.problems, "conduct.conf");
        assert_false(fixture_submit(""));
    }
}

static void a_fifo_an_endless_file_or_a_taken_name_is_no_policy(void **state)
{
    (void)state;
    fixture_hooks("notify", NULL, "");
    fixture_policy("spin", "while true do end");
    assert_int_equal(mkfifo(scratch_path("conduct.d/pipe.lua"), 0600), 0);
    fixture_load("time_budget = 5ms");
    assert_contains(fixture.problems, "the name notify is taken");
    assert_contains(fixture.problems, "pipe is NOT enforced");
    assert_contains(fixture.problems, "spin.lua:1: ran out of time");
    assert_int_equal(fixture.rulebook->rule_count, 0);
}

static void a_broken_edit_keeps_the_last_good_policy_under_new_settings(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, SAYS_MAX);
    fixture_load("");
    fixture_policy("a", "return {");
    fixture_load("");
    fixture_load("[a]\nmax = 5");
    assert_contains(fixture.problems, "a keeps its last good version");
    fixture_submit("");
    assert_string_equal(fixture.message, "[a] max is 5");
}

static void a_missing_folder_keeps_the_last_good_rules(void **state)
{
    (void)state;
    fixture_load("");
    assert_contains(fixture.problems, "conduct.d: No such file or directory; NO rule is enforced");
    fixture_hooks("a", NULL, SAYS_MAX);
    fixture_load("");
    fixture_load("policy_dir = elsewhere");
    assert_contains(fixture.problems, "the rules keep their last good versions");
    assert_false(fixture_submit(""));
}

static void a_broken_edit_keeps_the_last_good_settings(void **state)
{
    (void)state;
    static const char *const EDITS[][2] = {
        {"[a]\nmax = lots", "conduct.conf:4: max: "},
        {"[a]\nmax = -1", "it cannot be negative"},
        {"[a]\nmxa = 4", "\"max\""},
        {"[a]\nmode = of", "conduct.conf:4: "},
        {"[a\nmax = 4", "conduct.conf:3: "},
        {"[aa]", "conduct.conf:3: unknown section"},
        {"[a name]", "[a] takes no name"},
        {"memory_budget = 1K", "conduct.conf:3: "},
        {"[gpu-memory]\na100 = 80", "give a unit"},
        {"[gpu-memory]\na100@n[1 = 80G", "no list of nodes"},
    };
    fixture_hooks("a", NULL, SAYS_MAX);
    fixture_load("[a]\nmax = 3");
    for (size_t i = 0; i < COUNT_OF(EDITS); i++) {
        fixture_load(EDITS[i][0]);
        assert_contains(fixture.problems, EDITS[i][1]);
        assert_contains(fixture.problems, "the last good settings stay in force");
        fixture_submit("");
        assert_string_equal(fixture.message, "[a] max is 3");
    }
}

static void the_section_of_a_removed_policy_blocks_no_later_edit(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, SAYS_MAX);
    fixture_hooks("gone", NULL, "");
    fixture_load("[gone]\nmax = 1");
    assert_int_equal(unlink(scratch_path("conduct.d/gone.lua")), 0);
    fixture_load("[gone]\nmax = 1\n[a]\nmax = 7");
    assert_contains(fixture.problems, "unknown section");
    fixture_submit("");
    assert_string_equal(fixture.message, "[a] max is 7");
}

static void the_data_section_is_known_and_a_policy_may_still_have_its_name(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "");
    fixture_load("[data]\nregister = /shared/datasets");
    assert_string_equal(fixture.problems, "");
    fixture_hooks("data", NULL, SAYS_MAX);
    fixture_load("[data]\nmax = 7");
    assert_string_equal(fixture.problems, "");
    fixture_submit("");
    assert_string_equal(fixture.message, "[data] max is 7");
}

static void an_old_mistake_makes_no_room_for_a_new_one(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, SAYS_MAX);
    fixture_load("[gone]\nmax = 1\n[a]\nmax = 7");
    fixture_load("[a]\nmax = lots");
    assert_contains(fixture.problems, "the last good settings stay in force");
    fixture_submit("");
    assert_string_equal(fixture.message, "[a] max is 7");

    fixture_load("\n\n[gone]\nmax = 1\n[a]\nmax = 8");
    fixture_submit("");
    assert_string_equal(fixture.message, "[a] max is 8");
}

static void a_lua_file_that_cannot_name_a_rule_is_reported(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "");
    fixture_hooks("max.time", NULL, SAYS_MAX);
    fixture_load("");
    assert_contains(fixture.problems, "conduct.d/max.time.lua: a policy's name may have only");
    assert_contains(fixture.problems, "it is NOT enforced");
    assert_true(fixture_submit(""));
}

static void the_section_of_a_broken_policy_is_known_in_any_spelling(void **state)
{
    (void)state;
    fixture_policy("Long_Jobs", "return {");
    fixture_load("[long-jobs]\nmode = audit");
    assert_lacks(fixture.problems, "unknown section");
}

static void with_no_earlier_settings_the_sound_lines_count(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, SAYS_MAX);
    fixture_load("[a]\nmode = sometimes\nmax = 4");
    assert_contains(fixture.problems, "conduct.conf:4: ");
    assert_false(fixture_submit(""));
    assert_string_equal(fixture.message, "[a] max is 4");
}

static uint64_t stamp(void)
{
    return rulebook_stamp(scratch_path("conduct.conf"), scratch_path("conduct.d"));
}

static void the_stamp_moves_with_each_file_that_is_read(void **state)
{
    (void)state;
    static const char *const FILES[] = {"conduct.conf", "conduct.d/a.lua", "conduct.d/lib/a.lua",
                                        "conduct.d/messages/pt.po"};
    uint64_t last = stamp();

    for (size_t i = 0; i < 2 * COUNT_OF(FILES); i++) {
        scratch_write(FILES[i / 2], i % 2 ? "longer" : "");
        assert_int_not_equal(stamp(), last);
        last = stamp();
    }
    scratch_write("conduct.d/a.examples", "");
    assert_int_equal(stamp(), last);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int reloads_left;

/* As the plugin does: it loads without the lock, and takes that only to swap. */
static void *reload(void *path)
{
    for (; reloads_left > 0; reloads_left--) {
        struct rulebook *old = fixture.rulebook;
        struct rulebook *fresh = rulebook_load(path, NULL, old, NULL);

        pthread_mutex_lock(&mutex);
        fixture.rulebook = fresh;
        pthread_mutex_unlock(&mutex);
        rulebook_destroy(old);
    }
    return NULL;
}

static void jobs_are_judged_while_another_thread_reloads(void **state)
{
    (void)state;
    pthread_t thread;
    bool any_accepted = false;

    fixture_hooks("a", NULL, SAYS_MAX);
    fixture_hooks("hungry", NULL, "return ('x'):rep(1 << 40)"); /* so it is renewed each time */
    fixture_load("[a]\nmax = 3");
    fixture_policy("a", "return {");
    fixture_policy("hungry", "return {");

    const char *path = scratch_write("conduct.conf", "[a]\nmax = lots\n");
    reloads_left = 30;
    assert_int_equal(pthread_create(&thread, NULL, reload, (void *)path), 0);
    do {
        pthread_mutex_lock(&mutex);
        any_accepted |= fixture_submit("");
        pthread_mutex_unlock(&mutex);
        sched_yield();
    } while (reloads_left > 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_false(any_accepted);
    assert_string_equal(fixture.message, "[a] max is 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(rules_run_by_order_and_then_by_name),
        fixture_test(a_broken_policy_is_named_and_the_others_are_enforced),
        fixture_test(a_fifo_an_endless_file_or_a_taken_name_is_no_policy),
        fixture_test(a_broken_edit_keeps_the_last_good_policy_under_new_settings),
        fixture_test(a_missing_folder_keeps_the_last_good_rules),
        fixture_test(a_broken_edit_keeps_the_last_good_settings),
        fixture_test(the_section_of_a_removed_policy_blocks_no_later_edit),
        fixture_test(the_data_section_is_known_and_a_policy_may_still_have_its_name),
        fixture_test(an_old_mistake_makes_no_room_for_a_new_one),
        fixture_test(a_lua_file_that_cannot_name_a_rule_is_reported),
        fixture_test(the_section_of_a_broken_policy_is_known_in_any_spelling),
        fixture_test(with_no_earlier_settings_the_sound_lines_count),
        fixture_test(the_stamp_moves_with_each_file_that_is_read),
        fixture_test(jobs_are_judged_while_another_thread_reloads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
