/* Where and how strictly rules hold: only_partitions, except_partitions and [conduct] mode. */
#include "tests/unit/support/fixture.h"
#include "tests/unit/support/lua_jumps.h"

static void a_job_is_judged_if_any_of_its_partitions_is_in_scope(void **state)
{
    static const struct {
        const char *settings, *partitions;
        bool is_judged;
    } CASES[] = {
        {"only_partitions = debug", "lab", false},
        {"only_partitions = debug", "lab,debug", true},
        {"Only-Partitions = whole debug", "debug", true},
        {"only_partitions =", "lab", true},
        {"except_partitions = debug, idle", "idle,debug", false},
        {"except_partitions = debug", "debug,lab", true},
        {"except_partitions = debug", "debug2", true},
        {"except_partitions = debug", "none", true},
        {"only_partitions = lab, debug\nexcept_partitions = debug", "debug,idle", false},
    };

    (void)state;
    fixture_hooks("a", NULL, "ctx.reject('no')");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        fixture_load(arena_printf(&fixture.arena, "[a]\n%s", CASES[i].settings));
        assert_string_equal(fixture.problems, "");
        assert_int_equal(
            !fixture_submit(arena_printf(&fixture.arena, "partitions=%s", CASES[i].partitions)),
            CASES[i].is_judged);
    }
}

static void a_policy_that_declares_the_name_keeps_it(void **state)
{
    (void)state;
    fixture_policy("a", "return { settings = { only_partitions = 'x' }, check = function(_, ctx) "
                        "ctx.reject('{only_partitions}', nil, {}) end }");
    fixture_load("[a]\nonly_partitions = debug\nexcept_partitions = idle");
    assert_false(fixture_submit("partitions=lab"));
    assert_string_equal(fixture.message, "[a] debug");
    assert_true(fixture_submit("partitions=idle"));
}

static void a_rewrite_that_moves_a_job_takes_it_to_the_rules_that_hold_there(void **state)
{
    (void)state;
    fixture_hooks("a", "job.gpu_quota = 2", "if job.name == 'bad' then ctx.reject('no') end");
    fixture_hooks("b", "job.partitions = job.comment", NULL);
    fixture_load("[a]\nonly_partitions = lab");
    assert_true(fixture_submit("partitions=debug comment=lab"));
    assert_int_equal(fixture.verdict.job.gpu_quota, 2);
    assert_false(fixture_submit("partitions=debug comment=lab name=bad"));

    fixture_hooks("c", "job.partitions = 'lab'", "error('so the move is undone')");
    fixture_load("[a]\nonly_partitions = lab");
    assert_true(fixture_submit("partitions=debug comment=debug"));
    assert_int_equal(fixture.verdict.job.gpu_quota, UNSET);
}

static void a_job_sent_out_of_scope_is_checked_if_the_rule_has_changed_it(void **state)
{
    (void)state;
    fixture_hooks("a", "if job.name == 'changed' then job.nice = 1 end", "ctx.reject('no')");
    fixture_hooks("b", "job.partitions = 'debug'", NULL);
    fixture_load("[a]\nonly_partitions = lab");
    assert_true(fixture_submit("partitions=lab"));
    assert_false(fixture_submit("partitions=lab name=changed"));
}

static void a_job_that_moves_into_scope_is_new_to_the_rule(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "if job.name == 'bad' then ctx.reject('bad') end");
    fixture_hooks("b", NULL, "ctx.warn(ctx.event)");
    fixture_load("[a]\nexcept_partitions = debug\n[b]\nexcept_partitions = debug");
    assert_false(fixture_edit("name=bad partitions=debug", "partitions=debug,lab"));
    assert_string_equal(fixture_finding(OUTCOME_WARNED), "submit");
    assert_true(fixture_edit("name=bad partitions=whole", "partitions=lab"));
    assert_null(fixture_finding(OUTCOME_WARNED));
}

static void a_rule_that_is_set_aside_refuses_only_in_its_partitions(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "error('broken')");
    fixture_load("[a]\non_error = reject\nonly_partitions = lab");
    for (int i = 0; i < 4; i++)
        assert_false(fixture_submit(""));
    assert_string_equal(fixture_finding(OUTCOME_FAILED), "it is set aside");
    assert_true(fixture_submit("partitions=debug"));
}

static void assert_untouched(const char *fields, const char *would_refuse)
{
    const struct request job = fixture_job(fields);
    const char *refusing = NULL;

    assert_true(fixture_judge(job));
    assert_string_equal(fixture.message, "");
    assert_true(request_equal(&fixture.verdict.job, &job));
    assert_null(fixture.verdict.exception);
    for (const struct finding *each = fixture.verdict.findings; each; each = each->next)
        if (each->was_refusal && each->outcome == OUTCOME_AUDITED)
            refusing = arena_join(&fixture.arena, refusing, each->rule);
    assert_string_equal(slice_of(refusing).start, slice_of(would_refuse).start);
    for (const struct change *change = fixture.verdict.changes; change; change = change->next)
        assert_false(change->applied);
}

static void an_audit_finds_just_what_enforcing_would_refuse(void **state)
{
    (void)state;
    fixture_load_shipped("mode = audit\n[notebook-time]\nmode = off");
    assert_int_equal(rulebook_rule(fixture.rulebook, "gpu-limit")->mode, MODE_AUDIT);
    assert_int_equal(rulebook_rule(fixture.rulebook, "notebook-time")->mode, MODE_OFF);
    assert_untouched("tres_per_job=gres:gpu:3", "gpu-limit");
    assert_untouched("time_limit=none", "require-limits");
    assert_untouched(fixture_repeat("comment=", "x", 2000, ""), "conduct");
    /* Each of these passes only for another rule's rewrite, or by an exception. */
    assert_untouched("tres_per_job=gres:gpu:8 partitions=idle", NULL);
    assert_untouched("comment=purpose=benchmark time_limit=none mem_per_node=none", NULL);
    assert_untouched("tres_per_job=gres:gpu:3 comment=exception=thesis", NULL);
}

static void a_mild_mode_also_softens_failures_and_warnings(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "error('broken')");
    fixture_hooks("b", "job.nice = 5 ctx.tell('told')", "ctx.warn('warned')");
    fixture_load("mode = audit\n[a]\non_error = reject");
    assert_untouched("", "a");
    assert_true(verdict_has(&fixture.verdict, "b", OUTCOME_AUDITED));

    fixture_load("mode = warn\n[a]\non_error = reject");
    assert_true(fixture_submit(""));
    assert_contains(fixture.message, "[b] Warning: warned\n[a] Warning: This rule failed");
    assert_null(fixture_finding(OUTCOME_TOLD));
    assert_int_equal(fixture.verdict.job.nice, UNSET);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_job_is_judged_if_any_of_its_partitions_is_in_scope),
        fixture_test(a_policy_that_declares_the_name_keeps_it),
        fixture_test(a_rewrite_that_moves_a_job_takes_it_to_the_rules_that_hold_there),
        fixture_test(a_job_sent_out_of_scope_is_checked_if_the_rule_has_changed_it),
        fixture_test(a_job_that_moves_into_scope_is_new_to_the_rule),
        fixture_test(a_rule_that_is_set_aside_refuses_only_in_its_partitions),
        fixture_test(an_audit_finds_just_what_enforcing_would_refuse),
        fixture_test(a_mild_mode_also_softens_failures_and_warnings),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
