#include "tests/unit/support/fixture.h"
#include "tests/unit/support/lua_jumps.h"

static const char REWRITE[] = "job.nice = 5 ctx.tell('Nicer.')";
static const char CHECK[] = "if job.nice == 5 then ctx.reject('Too nice.') end";

static void the_manuals_policy_works_word_for_word(void **state)
{
    (void)state;
    fixture_policy("job-name", "return {\n"
                               "  summary = \"Jobs need a name that says what they do\",\n"
                               "  settings = { forbidden = \"wrap\" },        -- defaults; "
                               "[<rule-id>] in conduct.conf overrides them\n"
                               "  -- rewrite = function(job, ctx) ... end,  -- optional; every "
                               "rewrite runs before any check\n"
                               "  check = function(job, ctx)\n"
                               "    if job.name == ctx.settings.forbidden then\n"
                               "      ctx.reject(\"This job has no name of its own.\", \"Add "
                               "--job-name=<what it does>.\")  -- or ctx.warn\n"
                               "    end\n"
                               "  end,\n"
                               "}\n");
    fixture_load("");
    assert_false(fixture_submit("name=wrap"));
    assert_string_equal(fixture.message, "[job-name] This job has no name of its own.\n"
                                         "  Fix: Add --job-name=<what it does>.");
    fixture_load("[job-name]\nforbidden = test");
    assert_true(fixture_submit("name=wrap"));
    assert_string_equal(fixture.message, "");
    assert_false(fixture_submit("name=test"));
}

static void every_rewrite_runs_before_any_check_and_the_first_refusal_sets_the_code(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "if job.nice then ctx.reject('A.', nil, { code = 'qos' }) end");
    fixture_hooks("b", REWRITE, CHECK);
    fixture_load("");
    assert_false(fixture_submit(""));
    assert_string_equal(fixture.message, "[a] A.\n[b] Too nice.");
    assert_int_equal(fixture.verdict.code, CODE_QOS);
}

static void only_an_enforced_rule_changes_or_refuses_a_job(void **state)
{
    (void)state;
    fixture_hooks("a", REWRITE, CHECK);
    fixture_hooks("b", NULL, "assert(not job.nice)");
    fixture_load("[a]\nmode = warn");
    assert_true(fixture_submit(""));
    assert_string_equal(fixture.message, "[a] Warning: Too nice.");
    assert_int_equal(fixture.verdict.job.nice, UNSET);
    assert_false(fixture.verdict.changes->applied);
    assert_null(fixture_finding(OUTCOME_FAILED));

    fixture_load("[a]\nmode = audit");
    assert_true(fixture_submit(""));
    assert_string_equal(fixture.message, "");
    assert_string_equal(fixture_finding(OUTCOME_AUDITED), "Too nice.");

    fixture_load("[a]\nmode = off");
    assert_true(fixture_submit(""));
    assert_null(fixture.verdict.findings);
    assert_null(fixture.verdict.changes);
}

static void a_failing_rule_leaves_nothing_behind_and_the_others_stand(void **state)
{
    (void)state;
    static const char HALF[] =
        "job.exclusive = true job.env.A = 1 ctx.keep_to({}) ctx.reject('Half.') ";
    const char *const hooks[][2] = {
        {arena_printf(&fixture.arena, "%s error('oops')", HALF), NULL},
        {HALF, "error('oops')"},
    };

    fixture_hooks("a", REWRITE, NULL);
    fixture_hooks("c", "job.qos = job.exclusive and 'whole' or 'shared'", "ctx.warn('C.')");
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        fixture_hooks("b", hooks[i][0], hooks[i][1]);
        fixture_load("");
        assert_true(fixture_submit(""));
        assert_contains(fixture_finding(OUTCOME_FAILED), "b.lua:1: oops");
        assert_string_equal(fixture.message, "[a] Nicer.\n[c] Warning: C.");

        const struct request wanted = fixture_job("nice=5 qos=shared");
        assert_true(request_equal(&fixture.verdict.job, &wanted));
        assert_null(fixture.verdict.job.env_edits);
        assert_null(fixture.verdict.changes->next->next);
        assert_int_equal(fixture.verdict.gpus, 0);
    }
}

static void on_error_says_what_a_failure_means(void **state)
{
    (void)state;
    static const char *const FAILURES[][2] = {
        {"error('oops')", "oops"},
        {"return ('x'):rep(1 << 40)", "ran out of memory"},
        {"local s = ('x'):rep(1000) while true do job.name = s .. 1 job.name = s end",
         "ran out of memory"},
    };
    for (size_t i = 0; i < COUNT_OF(FAILURES); i++) {
        fixture_hooks("a", FAILURES[i][0], NULL);
        fixture_load("memory_budget = 1M");
        assert_true(fixture_submit(""));
        assert_contains(fixture_finding(OUTCOME_FAILED), FAILURES[i][1]);
        fixture_load("memory_budget = 1M\n[a]\non_error = reject\nwaivable = yes");
        assert_false(fixture_submit("comment=exception=please"));
        assert_contains(fixture.message, "That is not your fault.");
        fixture_load("memory_budget = 1M\n[a]\non_error = reject\nmode = warn");
        assert_true(fixture_submit(""));
    }
}

static void a_rule_that_fails_on_any_job_rests_for_a_minute(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "while true do end");
    fixture_load("time_budget = 20ms\n[a]\non_error = reject");
    for (int i = 0; i < 3; i++) {
        assert_null(fixture_finding(OUTCOME_SET_ASIDE));
        fixture_submit("");
    }
    assert_contains(fixture_finding(OUTCOME_SET_ASIDE), "a.lua:1: ran out of time");
    fixture.input.now += 59;
    assert_false(fixture_submit(""));
    assert_string_equal(fixture_finding(OUTCOME_FAILED), "it is set aside");
    fixture.input.now += 1;
    fixture_submit("");
    assert_non_null(fixture_finding(OUTCOME_SET_ASIDE));
    fixture.input.now -= DAY;
    fixture_submit("");
    assert_contains(fixture_finding(OUTCOME_FAILED), "ran out of time");
}

static void no_user_can_have_a_rule_set_aside(void **state)
{
    (void)state;
    static const char *const CHECKS[] = {
        "assert(job.name ~= 'poison') ctx.reject('No.')",
        "_G.spoilt = rawget(_G, 'spoilt') or job.name == 'poison' assert(not spoilt) "
        "ctx.reject('No.')",
    };
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++) {
        fixture_hooks("a", NULL, CHECKS[i]);
        fixture_load("");
        for (int attempt = 0; attempt < 9; attempt++) {
            fixture_submit("name=poison");
            assert_non_null(fixture_finding(OUTCOME_FAILED));
            assert_null(fixture_finding(OUTCOME_SET_ASIDE));
        }
        assert_false(fixture_submit(""));
    }
}

static void a_policy_that_has_filled_its_globals_starts_afresh(void **state)
{
    (void)state;
    fixture_policy("a",
                   "local kept = {} return { settings = { max = 2 }, check = function(job, ctx) "
                   "while job.nice do kept[#kept + 1] = ('x'):rep(10000) end "
                   "ctx.reject(#kept .. ' ' .. #ctx.kinds .. ' ' .. ctx.settings.max) end }");
    fixture_load("memory_budget = 1M\n[a]\nmax = 3");
    for (int round = 0; round < 2; round++) {
        assert_false(fixture_submit(""));
        assert_string_equal(fixture.message, "[a] 0 4 3");
        assert_true(fixture_submit("nice=1"));
        assert_contains(fixture_finding(OUTCOME_FAILED), "ran out of memory");
    }
}

static void many_faults_do_not_get_a_job_past_a_rule(void **state)
{
    (void)state;
    fixture_hooks("a", NULL,
                  "for _ = 1, 500 do ctx.warn('W.') end for _ = 1, 500 do ctx.reject('R.') end");
    fixture_load("");
    assert_false(fixture_submit(""));
    assert_in_range(strlen(fixture.message), 1, 1000);
}

static void an_exception_waives_the_waivable_rules_and_is_recorded(void **state)
{
    (void)state;
    fixture_load_shipped("");
    assert_true(
        fixture_submit("tres_per_job=gpu:4 name=debug comment='exception=paper on Friday'"));
    assert_string_equal(fixture.verdict.exception, "paper on Friday");
    assert_true(verdict_has(&fixture.verdict, "gpu-limit", OUTCOME_WAIVED));
    assert_true(verdict_has(&fixture.verdict, "debug-no-gpu", OUTCOME_WAIVED));

    assert_false(fixture_submit("tres_per_job=gpu:5 comment=exception=more"));
    assert_false(fixture_submit("time_limit=none comment=exception=more"));
    assert_false(fixture_submit("tres_per_job=gpu:4 comment=exception="));
    assert_true(verdict_has(&fixture.verdict, "gpu-limit", OUTCOME_REFUSED));
    assert_true(fixture_submit("comment=exception=unneeded"));
    assert_null(fixture.verdict.exception);

    fixture_load_shipped("[gpu-limit]\nwaivable = no");
    assert_false(fixture_submit("tres_per_job=gpu:4 comment=exception=more"));
}

static void a_policy_can_rule_out_an_exception(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "ctx.reject('No.', nil, { excusable = not job.nice })");
    fixture_policy("never", "return { waivable = false, check = function() end }");
    fixture_load("[a]\nwaivable = yes\n[never]\nwaivable = yes");
    assert_contains(fixture.problems, "conduct.conf:6: never can never be waived");
    assert_true(fixture_submit("comment=exception=please"));
    assert_false(fixture_submit("comment=exception=please nice=1"));
    assert_false(fixture_submit("nice=1"));
    assert_string_equal(fixture.message, "[a] No.");
}

static void an_edit_answers_only_for_what_it_makes_worse(void **state)
{
    (void)state;
    const char *old = "tres_per_job=gpu:4 mem_per_node=none";

    fixture_load_shipped("");
    assert_true(fixture_edit(old, "name=other"));
    assert_string_equal(fixture.message, "");
    assert_true(verdict_has(&fixture.verdict, "gpu-limit", OUTCOME_TOLERATED));
    assert_true(fixture_edit(old, "tres_per_job=gpu:3"));
    assert_false(fixture_edit(old, "tres_per_job=gpu:5"));
    assert_false(fixture_edit(old, "time_limit=all"));
    assert_lacks(fixture.message, "gpu-limit");
    assert_false(fixture_edit("tres_per_node=gpu:2 max_nodes=1", "min_nodes=2 max_nodes=2"));
    assert_false(fixture_edit("tres_per_job=gpu:4 comment=exception=why", "comment=none"));
    assert_false(fixture_edit("tres_per_job=gpu:4 partitions=idle", "partitions=lab"));
}

static void a_job_from_before_the_rules_is_rewritten_only_if_it_grows(void **state)
{
    (void)state;
    const char *old = "tres_per_node=gpu:2 min_nodes=1 max_nodes=2";

    fixture_load_shipped("");
    fixture.input.predates_rules = true;
    assert_true(fixture_edit(old, "name=other"));
    assert_null(fixture.verdict.changes);
    assert_int_equal(fixture.verdict.gpus, 4);
    assert_true(fixture_edit(old, "max_nodes=3"));
    assert_int_equal(fixture.verdict.job.max_nodes, 1);
}

static void a_rule_that_must_not_fail_lets_no_edit_past_by_failing(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "error('oops')");
    fixture_load("[a]\non_error = reject");
    assert_false(fixture_edit("", "tres_per_job=gpu:8"));
    assert_int_equal(fixture.rulebook->rules[0].failures, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(the_manuals_policy_works_word_for_word),
        fixture_test(every_rewrite_runs_before_any_check_and_the_first_refusal_sets_the_code),
        fixture_test(only_an_enforced_rule_changes_or_refuses_a_job),
        fixture_test(a_failing_rule_leaves_nothing_behind_and_the_others_stand),
        fixture_test(on_error_says_what_a_failure_means),
        fixture_test(a_rule_that_fails_on_any_job_rests_for_a_minute),
        fixture_test(no_user_can_have_a_rule_set_aside),
        fixture_test(a_policy_that_has_filled_its_globals_starts_afresh),
        fixture_test(many_faults_do_not_get_a_job_past_a_rule),
        fixture_test(an_exception_waives_the_waivable_rules_and_is_recorded),
        fixture_test(a_policy_can_rule_out_an_exception),
        fixture_test(an_edit_answers_only_for_what_it_makes_worse),
        fixture_test(a_job_from_before_the_rules_is_rewritten_only_if_it_grows),
        fixture_test(a_rule_that_must_not_fail_lets_no_edit_past_by_failing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
