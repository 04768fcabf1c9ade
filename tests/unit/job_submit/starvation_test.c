/* Each allocation of loading and of judging fails in turn. */
#include "job_submit/engine/policy_run.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/fixture.h"
#include "tests/unit/support/lua_jumps.h"

static const char SETTINGS[] =
    "[conduct]\ntime_budget = 5s\n[a]\nlist = x y\n[gpu-memory]\nt4@n1 = 8G\n"
    "[grant g]\nuser = ana\nuntil = 2030-12-31\na.list = ";

static struct rulebook *load_failing(size_t nth, bool *failed)
{
    const char *path = scratch_path("conduct.conf");
    struct problem_list problems = {0};

    allocation_fail_at(nth);
    struct rulebook *rulebook = rulebook_load(path, NULL, fixture.rulebook, &problems);
    *failed = allocation_restore();
    problem_list_clear(&problems);
    return rulebook;
}

/* What comes of it is the whole rulebook or none. */
static void fail_each_allocation_of_loading(void)
{
    struct rulebook *previous = fixture.rulebook;
    bool failed = true;

    for (size_t nth = 1; failed; nth++) {
        fixture.rulebook = load_failing(nth, &failed);
        assert_true(fixture.rulebook || failed);
        if (fixture.rulebook) {
            assert_false(fixture_submit(""));
            assert_string_equal(fixture.message, "[a] 600");
        }
        rulebook_destroy(fixture.rulebook);
        fixture.rulebook = previous;
    }
}

static void write_rules(void)
{
    fixture_policy("lib/count", "return function(_, ctx) ctx.reject(#ctx.settings.list) end");
    fixture_policy("a", "return { settings = { list = {} }, check = require('count') }");
    scratch_write("conduct.conf", fixture_repeat(SETTINGS, "z ", 600, "\n"));
}

static void loading_gives_all_or_nothing(void **state)
{
    (void)state;
    write_rules();
    fail_each_allocation_of_loading();
}

static void a_broken_edit_never_wins(void **state)
{
    (void)state;
    bool failed;

    write_rules();
    fixture.rulebook = load_failing(0, &failed);
    fixture_policy("a", "return {");
    scratch_write("conduct.conf", "[conduct]\ntime_budget = 5s\n[a]\nmode = off\nlost = 1\n");
    fail_each_allocation_of_loading();
}

/* What comes of it is the right verdict or none, and the rules are none the worse. */
static void fail_each_allocation_of_judging(struct eval_input input)
{
    struct verdict wanted;
    bool failed = true;

    assert_int_equal(evaluate(fixture.rulebook, &input, &wanted), 0);
    for (size_t nth = 1; failed; nth++) {
        verdict_free(&fixture.verdict);
        allocation_fail_at(nth);
        const int result = evaluate(fixture.rulebook, &input, &fixture.verdict);
        failed = allocation_restore();

        assert_true(result == 0 || failed);
        assert_int_equal(fixture.verdict.accepted, result == 0 && wanted.accepted);
        assert_true(result < 0 || request_equal(&fixture.verdict.job, &wanted.job));
        assert_null(fixture_finding(OUTCOME_SET_ASIDE));
    }
    verdict_free(&wanted);
}

static void judging_gives_the_right_verdict_or_none(void **state)
{
    (void)state;
    static const char *const JOBS[] = {
        "tres_per_node=gpu:2 min_nodes=2 max_nodes=2",
        "tres_per_node=gpu:2 tasks=8 exclude=big1 comment=gpumem=5G array=0-9",
        "tres_per_job=gpu:1 exclusive=1 name=debug",
        "tres_per_job=gpu:4 comment=exception=why time_limit=600 script='jupyter lab'",
        "comment=benchmark time_limit=none",
        "exclude=n[1-9999]",
    };
    const struct request before = lab_job();

    fixture_load_shipped("[debug-no-gpu]\naction = strip\n"
                         "[grant g]\nuser = ana\nuntil = 2030-12-31\nnotebook-time.max_time = 1h");
    for (size_t i = 0; i < 2 * COUNT_OF(JOBS); i++) {
        const struct request job = fixture_job(JOBS[i / 2]);
        struct eval_input input = fixture.input;

        input.job = &job;
        input.before = i % 2 ? &before : NULL;
        input.predates_rules = i % 2;
        fail_each_allocation_of_judging(input);
    }
}

static void a_renewal_that_fails_leaves_the_policy_at_work(void **state)
{
    (void)state;
    bool failed = true;

    fixture_hooks("a", NULL, "ctx.reject('No.')");
    fixture_load("");
    for (size_t nth = 1; failed; nth++) {
        allocation_fail_at(nth);
        const int result = policy_renew(fixture.rulebook->rules[0].policy);
        failed = allocation_restore();
        assert_int_equal(result, failed ? -1 : 0);
        assert_false(fixture_submit(""));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(loading_gives_all_or_nothing),
        fixture_test(a_broken_edit_never_wins),
        fixture_test(judging_gives_the_right_verdict_or_none),
        fixture_test(a_renewal_that_fails_leaves_the_policy_at_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
