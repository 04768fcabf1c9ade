/* Each allocation of loading and of judging fails in turn. */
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
    struct rulebook *rulebook = rulebook_load(path, NULL, court.rulebook, &problems);
    *failed = allocation_restore();
    problem_list_clear(&problems);
    return rulebook;
}

/* What comes of it is the whole rulebook or none. */
static void fail_each_allocation_of_loading(void)
{
    struct rulebook *previous = court.rulebook;
    bool failed = true;

    for (size_t nth = 1; failed; nth++) {
        court.rulebook = load_failing(nth, &failed);
        assert_true(court.rulebook || failed);
        if (court.rulebook) {
            assert_false(court_submit(""));
            assert_string_equal(court.message, "[a] 600");
        }
        rulebook_destroy(court.rulebook);
        court.rulebook = previous;
    }
}

static void write_rules(void)
{
    court_policy("a", "return { settings = { list = {} }, "
                      "check = function(_, ctx) ctx.reject(#ctx.settings.list) end }");
    scratch_write("conduct.conf", court_repeat(SETTINGS, "z ", 600, "\n"));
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
    court.rulebook = load_failing(0, &failed);
    court_policy("a", "return {");
    scratch_write("conduct.conf", "[conduct]\ntime_budget = 5s\n[a]\nmode = off\nlost = 1\n");
    fail_each_allocation_of_loading();
}

/* What comes of it is the right verdict or none, and the rules are none the worse. */
static void fail_each_allocation_of_judging(struct inquiry inquiry)
{
    struct verdict wanted;
    bool failed = true;

    assert_int_equal(judge(court.rulebook, &inquiry, &wanted), 0);
    for (size_t nth = 1; failed; nth++) {
        verdict_free(&court.verdict);
        allocation_fail_at(nth);
        const int result = judge(court.rulebook, &inquiry, &court.verdict);
        failed = allocation_restore();

        assert_true(result == 0 || failed);
        assert_int_equal(court.verdict.accepted, result == 0 && wanted.accepted);
        assert_true(result < 0 || request_equal(&court.verdict.job, &wanted.job));
        assert_null(court_finding(OUTCOME_SET_ASIDE));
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

    court_load_shipped("[debug-no-gpu]\naction = strip\n"
                       "[grant g]\nuser = ana\nuntil = 2030-12-31\nnotebook-time.max_time = 1h");
    for (size_t i = 0; i < 2 * COUNT_OF(JOBS); i++) {
        const struct request job = court_job(JOBS[i / 2]);
        struct inquiry inquiry = court.inquiry;

        inquiry.job = &job;
        inquiry.before = i % 2 ? &before : NULL;
        inquiry.predates_rules = i % 2;
        fail_each_allocation_of_judging(inquiry);
    }
}

static void a_renewal_that_fails_leaves_the_policy_at_work(void **state)
{
    (void)state;
    bool failed = true;

    court_hooks("a", NULL, "ctx.reject('No.')");
    court_load("");
    for (size_t nth = 1; failed; nth++) {
        allocation_fail_at(nth);
        const int result = policy_renew(court.rulebook->rules[0].policy);
        failed = allocation_restore();
        assert_int_equal(result, failed ? -1 : 0);
        assert_false(court_submit(""));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        court_test(loading_gives_all_or_nothing),
        court_test(a_broken_edit_never_wins),
        court_test(judging_gives_the_right_verdict_or_none),
        court_test(a_renewal_that_fails_leaves_the_policy_at_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
