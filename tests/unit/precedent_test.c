/* Following a precedent gives the verdict that running the policy would. */
#include "job_submit/engine/annotation.h"
#include "tests/unit/support/court.h"

enum {
    ROUNDS = 3000
};

/* Few enough values that precedents are often followed, and often only for part of the way. */
static const char *const CHOICES[][6] = {
    {"", "tres_per_node=gres:gpu:1", "tres_per_node=gres:gpu:1", "tres_per_node=gres:gpu:2",
     "tres_per_job=gres:gpu:3", "tres_per_job=gres:gpu:a100_80gb:1"},
    {"", "", "", "tasks=8", "min_nodes=1 max_nodes=3", "exclusive=1"},
    {"", "", "", "partitions=idle", "partitions=debug", "partitions=whole"},
    {"", "", "comment=gpumem=20G", "comment=benchmark", "comment=exception=x",
     "comment=exception="},
    {"", "", "", "", "name=debug", "user=bruno"},
    {"", "", "", "time_limit=900", "time_limit=none", "held=1"},
    {"", "", "", "", "script='jupyter lab'", "script=CUDA_VISIBLE_DEVICES=0"},
};

static uint64_t seed;

static size_t draw(size_t below)
{
    seed = seed * UINT64_C(6364136223846793005) + 1;
    return (size_t)(seed >> 33) % below;
}

static bool within_quota(void *data, const struct request *job, int64_t gpus)
{
    (void)job;
    (void)gpus;
    return *(const bool *)data;
}

static const char *outcome_of(const char *fields)
{
    struct text text = {0};

    text_add(&text, court_submit(fields) ? "accepted " : "refused ");
    text_add(&text, court.message);
    annotation_write(NULL, &court.verdict, &text);
    for (size_t i = 0; i < request_field_count; i++)
        text_printf(&text, " %s",
                    field_label(&request_fields[i], &court.verdict.job, &court.arena));
    return arena_adopt(&court.arena, &text);
}

static void judge_all(const char **outcomes)
{
    static bool has_room;

    seed = 1;
    court.inquiry.live = (struct live){.data = &has_room, .within_quota = within_quota};
    for (size_t round = 0; round < ROUNDS; round++) {
        const char *fields = "";

        for (size_t i = 0; i < COUNT_OF(CHOICES); i++)
            fields = arena_printf(&court.arena, "%s %s", fields, CHOICES[i][draw(6)]);
        has_room = draw(2);
        outcomes[round] = outcome_of(fields);
    }
}

static void the_shipped_rules_decide_the_same_with_precedents_as_without(void **state)
{
    static const char *with[ROUNDS], *without[ROUNDS];

    (void)state;
    court_load_shipped("[grant b]\nuser = bruno\nuntil = 2999-01-01\ngpu-limit.max = 3");
    judge_all(with);
    for (size_t i = 0; i < court.rulebook->rule_count; i++) {
        struct policy *policy = court.rulebook->rules[i].policy;

        assert_non_null(policy->precedents[HOOK_CHECK]);
        policy->precedents[HOOK_REWRITE] = policy->precedents[HOOK_CHECK] = NULL;
    }
    judge_all(without);
    for (size_t round = 0; round < ROUNDS; round++)
        assert_string_equal(with[round], without[round]);
}

/* Counting breaks the promise of `pure`, and so shows when Lua is entered. */
static void load_counter(const char *declaration, const char *reads)
{
    court_policy("counter", arena_printf(&court.arena,
                                         "local calls = 0 return { %s rewrite = function(job, ctx)"
                                         " local _ = %s calls = calls + 1 job.nice = calls end }",
                                         declaration, reads));
    court_load("");
}

static int64_t calls_after(const char *fields)
{
    assert_true(court_submit(fields));
    return court.verdict.job.nice;
}

static void lua_is_entered_only_for_new_answers_or_a_new_cluster(void **state)
{
    (void)state;
    load_counter("pure = true,", "job.name");
    assert_int_equal(calls_after("name=a"), 1);
    assert_int_equal(calls_after("name=a tasks=4"), 1);
    assert_int_equal(calls_after("name=b"), 2);
    assert_int_equal(calls_after("name=a"), 1);
    court_use_cluster(lab_spec());
    assert_int_equal(calls_after("name=a"), 3);
}

static void what_cannot_be_asked_again_sets_no_precedent(void **state)
{
    static const char *const READS[] = {
        "ctx.now",          "job.env.HOME",          "ctx.jobs()",
        "ctx.candidates()", "ctx.commands('train')", "ctx.log('x')"};

    (void)state;
    for (size_t i = 0; i <= COUNT_OF(READS); i++) {
        load_counter(i < COUNT_OF(READS) ? "pure = true," : "",
                     i < COUNT_OF(READS) ? READS[i] : "1");
        assert_int_equal(calls_after(""), 1);
        assert_int_equal(calls_after(""), 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        court_test(the_shipped_rules_decide_the_same_with_precedents_as_without),
        court_test(lua_is_entered_only_for_new_answers_or_a_new_cluster),
        court_test(what_cannot_be_asked_again_sets_no_precedent),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
