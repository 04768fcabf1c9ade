#include "conduct/usage/run_advice.h"

#include "common/units.h"
#include "joblog/snapshot.h"
#include "tests/unit/support/testing.h"

static struct cluster *cluster;

/* An hour on an 80G card, which it used well but for the memory. */
static struct logged_run sample_run(int64_t peak, int64_t gpumem, const char *gpu_type)
{
    static const struct gpu_count gpus = {"a100_80gb", 1};

    return (struct logged_run){.partition = "lab",
                               .state = "COMPLETED",
                               .gpus = &gpus,
                               .gpu_type_count = 1,
                               .gpu_count = 1,
                               .gpumem = gpumem,
                               .gpu_type = gpu_type,
                               .gpu = {90, 95, peak, 81920, 0, UNSET}};
}

static void assert_advice(struct logged_run run, const char *found, const char *next)
{
    const struct run_advice advice = run_advice_of(&run, HOUR, cluster);

    assert_int_equal(advice.count, 1);
    assert_string_equal(advice.items[0].found, found);
    assert_contains(advice.items[0].next, next);
}

static void assert_no_advice(struct logged_run run)
{
    assert_int_equal(run_advice_of(&run, HOUR, cluster).count, 0);
}

static void a_smaller_card_is_named_only_if_the_request_ruled_it_out(void **state)
{
    (void)state;
    assert_advice(sample_run(6 * KIB, 40 * KIB, NULL),
                  "It peaked at 6G of 80G, which fits the 2080ti cards (11G).", "gpumem=8G, and");
    assert_advice(sample_run(10 * KIB, UNSET, "a100_80gb"),
                  "It peaked at 10G of 80G, which fits the titanrtx cards (24G).",
                  "gpumem=13G instead of a type");
    assert_no_advice(sample_run(6 * KIB, UNSET, NULL));
    assert_no_advice(sample_run(6 * KIB, 11 * KIB, NULL));
    assert_no_advice(sample_run(23 * KIB, 40 * KIB, NULL));

    struct logged_run elsewhere = sample_run(6 * KIB, 40 * KIB, NULL);
    elsewhere.partition = "large";
    assert_no_advice(elsewhere);
}

static void a_run_that_was_lucky_is_told_to_say_its_need(void **state)
{
    (void)state;
    assert_advice(sample_run(78 * KIB, 20 * KIB, NULL),
                  "It peaked at 78G, and could have been given only 24G (titanrtx).",
                  "gpumem=80G.");
    assert_no_advice(sample_run(78 * KIB, UNSET, "a100_80gb"));
}

static void weak_evidence_gives_no_advice(void **state)
{
    (void)state;
    const struct logged_run clear = sample_run(6 * KIB, 40 * KIB, NULL);
    struct logged_run runs[] = {clear, clear, clear, clear};

    runs[0].state = "FAILED";
    runs[1].gpu.sampled = 49;
    runs[2].gpu = (struct gpu_figures){UNSET, UNSET, UNSET, UNSET, UNSET, UNSET};
    runs[3].gpus = &(struct gpu_count){"gone", 1};
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        assert_no_advice(runs[i]);
    assert_int_equal(run_advice_of(&clear, 9 * MINUTE, cluster).count, 0);
    assert_int_equal(run_advice_of(&clear, HOUR, NULL).count, 0);
}

static void idle_cards_and_low_use_are_told_apart(void **state)
{
    (void)state;
    struct logged_run run = sample_run(6 * KIB, UNSET, NULL);

    run.gpu.use = 12;
    assert_advice(run, "Its mean use was 12%.", "more CPUs");
    run.gpu.idle = 40;
    assert_advice(run, "Its GPU sat idle for 40m of its 1h00m.", "a job of its own");
    run.gpu.idle = 58;
    assert_advice(run, "Its GPU sat idle for 58m of its 1h00m.", "ask for none");
    run.gpu_count = 4;
    run.gpu.idle_cards = 3;
    assert_advice(run, "3 of its 4 GPUs sat idle for 58m of its 1h00m.", "Ask for 1,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_smaller_card_is_named_only_if_the_request_ruled_it_out),
        cmocka_unit_test(a_run_that_was_lucky_is_told_to_say_its_need),
        cmocka_unit_test(weak_evidence_gives_no_advice),
        cmocka_unit_test(idle_cards_and_low_use_are_told_apart),
    };

    cluster = snapshot_parse(
        "{\"version\":1,\"partitions\":[{\"name\":\"lab\"},{\"name\":\"large\"}],\"nodes\":["
        "{\"names\":\"a\",\"gres\":\"gpu:2080ti:2,gpu:titanrtx:2\",\"partitions\":\"lab\"},"
        "{\"names\":\"b\",\"gres\":\"gpu:a100_80gb:4\"}]}",
        (struct gpu_sizes){0}, NULL);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cluster_destroy(cluster);
    return failures;
}
