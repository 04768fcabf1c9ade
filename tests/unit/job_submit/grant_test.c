#include "tests/unit/support/fixture.h"

#define WHOLE "group = vision\nuntil = 2030-12-31\nexempt = a\n"

static const char THREE[] = "tres_per_job=gres:gpu:3";

static void grant(const char *lines)
{
    court_load_shipped(arena_printf(&court.arena, "[grant paper]\nuntil = 2030-12-31\n%s", lines));
}

static bool gets_three(const char *fields)
{
    return court_submit(arena_printf(&court.arena, "%s %s", THREE, fields));
}

static void a_grant_gives_other_settings_to_its_people_alone(void **state)
{
    (void)state;
    grant("user = bo, ana\ngpu-limit.max = 3");
    assert_true(gets_three(""));
    assert_int_equal(court.verdict.job.gpu_quota, 3);
    assert_false(gets_three("user=anabel"));
    assert_contains(court.message, "The limit is 2");
    assert_false(court_submit("tres_per_job=gres:gpu:4"));
    assert_contains(court.message, "The limit is 3");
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
    court.inquiry.now = mktime(&midnight) - 1;
    assert_true(gets_three(""));
    court.inquiry.now++;
    assert_false(gets_three(""));
}

static void an_account_alone_counts_only_where_slurm_checks_it(void **state)
{
    (void)state;
    grant("account = Vision\nexempt = gpu-limit");
    assert_false(gets_three("account=vision"));
    court.cluster->accounts_enforced = true;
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
    grant(court_repeat("exempt = gpu-limit\nuser = ", "somebody ", 5000, "ana"));
    assert_true(gets_three(""));
    assert_in_range(court.rulebook->arena.size, 0, MIB);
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
    court_hooks("a", NULL, "ctx.reject('No.')");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        rulebook_destroy(court.rulebook);
        court.rulebook = NULL;
        court_load(arena_printf(&court.arena, "[grant g]\n%s", CASES[i][0]));
        assert_contains(court.problems, CASES[i][1]);
        assert_contains(court.problems, "[grant g] is ignored");
        assert_false(court_submit(""));
    }
}

static void a_mistake_elsewhere_costs_a_grant_nothing(void **state)
{
    (void)state;
    court_hooks("a", NULL, "ctx.reject('No.')");
    court_load("seats 4\n[grant g]\n" WHOLE "[grant h\nuser = bo\n[grant i]\nuser bo");
    assert_lacks(court.problems, "[grant g]");
    assert_true(court_submit(""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        court_test(a_grant_gives_other_settings_to_its_people_alone),
        court_test(an_exemption_lifts_only_its_rules),
        court_test(it_lapses_after_its_last_day),
        court_test(an_account_alone_counts_only_where_slurm_checks_it),
        court_test(a_job_must_match_every_list),
        court_test(it_may_name_thousands_of_people),
        court_test(a_grant_with_any_problem_gives_nothing),
        court_test(a_mistake_elsewhere_costs_a_grant_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
