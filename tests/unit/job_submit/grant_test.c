#include "tests/unit/support/fixture.h"

#define WHOLE "group = vision\nuntil = 2030-12-31\nexempt = a\n"

static const char THREE[] = "tres_per_job=gres:gpu:3";

static void grant(const char *lines)
{
    fixture_load_shipped(
        arena_printf(&fixture.arena, "[grant paper]\nuntil = 2030-12-31\n%s", lines));
}

static bool gets_three(const char *fields)
{
    return fixture_submit(arena_printf(&fixture.arena, "%s %s", THREE, fields));
}

static void a_grant_gives_other_settings_to_its_people_alone(void **state)
{
    (void)state;
    grant("user = bo, ana\ngpu-limit.max = 3");
    assert_true(gets_three(""));
    assert_int_equal(fixture.verdict.job.gpu_quota, 3);
    assert_false(gets_three("user=anabel"));
    assert_contains(fixture.message, "The limit is 2");
    assert_false(fixture_submit("tres_per_job=gres:gpu:4"));
    assert_contains(fixture.message, "The limit is 3");
}

static void an_exemption_lifts_only_its_rules(void **state)
{
    (void)state;
    grant("group = staff\nexempt = gpu-limit, debug-no-gpu\ngpu-limit.max = 1");
    assert_true(gets_three("name=debug"));
    assert_false(gets_three("time_limit=none"));
    assert_false(gets_three("groups=vision"));
}

static void it_lapses_after_its_last_day(void **state)
{
    (void)state;
    struct tm midnight = {.tm_year = 2031 - 1900, .tm_mday = 1, .tm_isdst = -1};

    grant("user = ana\nexempt = gpu-limit");
    fixture.input.now = mktime(&midnight) - 1;
    assert_true(gets_three(""));
    fixture.input.now++;
    assert_false(gets_three(""));
}

static void an_account_alone_counts_only_where_slurm_checks_it(void **state)
{
    (void)state;
    grant("account = Vision\nexempt = gpu-limit");
    assert_false(gets_three("account=vision"));
    fixture.cluster->accounts_enforced = true;
    assert_true(gets_three("account=vision"));
    assert_false(gets_three(""));
}

static void a_job_must_match_every_list(void **state)
{
    (void)state;
    grant("user = ana\naccount = vision\nexempt = gpu-limit");
    assert_true(gets_three("account=vision"));
    assert_false(gets_three("account=other"));
    assert_false(gets_three("account=vision user=bo"));
}

static void it_may_name_thousands_of_people(void **state)
{
    (void)state;
    grant(fixture_repeat("exempt = gpu-limit\nuser = ", "somebody ", 5000, "ana"));
    assert_true(gets_three(""));
    assert_in_range(fixture.rulebook->arena.size, 0, MIB);
}

static void a_grant_with_any_problem_gives_nothing(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"user = ana\nexempt = a", "conduct.conf:3: it has no last day"},
        {"user = ana\nexempt = a\nuntil = 31/12/2030", "conduct.conf:6: "},
        {"exempt = a\nuntil = 2030-12-31", "it names no user, group or account"},
        {"user =\ngroup = vision\nexempt = a\nuntil = 2030-12-31",
         "conduct.conf:4: the list is empty"},
        {"user = ana\nuntil = 2030-12-31", "it has neither"},
        {"user = ana\nuntil = 2030-12-31\nexempt = a, a, b", "conduct.conf:6: unknown rule"},
        {"user = ana\nuntil = 2030-12-31\nexempt = a\na.max = many", "conduct.conf:7: a.max"},
        {"user = ana\nuntil = 2030-12-31\nexempt = a\na.mode = off", "conduct.conf:7: unknown key"},
        {"user = ana\nuntil = 2030-12-31\nexempt = a\ngruop = x", "group"},
        {WHOLE "user daemon", "conduct.conf:7: this line has a mistake; [grant g] is ignored"},
        {WHOLE "group = other", "already set on line 4"},
        {WHOLE "user = \"bo", "a quote is opened"},
        {WHOLE "user = b\xff", "not UTF-8"},
        {WHOLE "= bo", "expected"},
        {WHOLE "[user = bo", "closing ']'"},
        {WHOLE "[user] = bo", "text follows"},
        {WHOLE "grant h]\nuser = bo", "expected"},
        {WHOLE "[a]\n[grant g\nuser = bo", "closing ']'"},
        {WHOLE "[grant g]\nuser bo", "expected"},
        {"exempt = a\nuntil = 2030-12-31\ngroup = vision user = bo", "a line of its own"},
    };
    fixture_hooks("a", NULL, "ctx.reject('No.')");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        rulebook_destroy(fixture.rulebook);
        fixture.rulebook = NULL;
        fixture_load(arena_printf(&fixture.arena, "[grant g]\n%s", CASES[i][0]));
        assert_contains(fixture.problems, CASES[i][1]);
        assert_contains(fixture.problems, "[grant g] is ignored");
        assert_false(fixture_submit(""));
    }
}

static void a_mistake_elsewhere_costs_a_grant_nothing(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "ctx.reject('No.')");
    fixture_load("seats 4\n[grant g]\n" WHOLE "[grant h\nuser = bo\n[grant i]\nuser bo");
    assert_lacks(fixture.problems, "[grant g]");
    assert_true(fixture_submit(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_grant_gives_other_settings_to_its_people_alone),
        fixture_test(an_exemption_lifts_only_its_rules),
        fixture_test(it_lapses_after_its_last_day),
        fixture_test(an_account_alone_counts_only_where_slurm_checks_it),
        fixture_test(a_job_must_match_every_list),
        fixture_test(it_may_name_thousands_of_people),
        fixture_test(a_grant_with_any_problem_gives_nothing),
        fixture_test(a_mistake_elsewhere_costs_a_grant_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
