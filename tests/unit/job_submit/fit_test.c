#include "job_submit/model/fit.h"
#include "tests/unit/support/fixture.h"

enum {
    SMALL = 1, /* kinds */
    BIG = 3,
};

static void the_fewest_idle_nodes_are_found(void **state)
{
    (void)state;
    static const struct {
        const char *fields;
        int64_t nodes;
    } CASES[] = {
        {"", 1},
        {"min_nodes=3", 3},
        {"min_nodes=7", 0},
        {"tasks=33", 2},
        {"tasks=33 max_nodes=1", 0},
        {"tasks=33 overcommit=1", 1},
        {"tasks=17 threads_per_core=1", 2},
        {"tasks=4 tasks_per_node=1", 4},
        {"tasks=3 cpus_per_task=20", 3},
        {"cpus_per_task=33", 0},
        {"mem_per_node=100000 min_nodes=2", 2},
        {"mem_per_node=100000 min_nodes=3", 0},
        {"mem_per_node=none mem_per_cpu=64000 tasks=5", 3},
        {"tres_per_node=gpu:5", 0},
        {"tres_per_job=gpu:9", 3},
        {"tres_per_task=gpu:1 tasks=5", 2},
        {"tres_per_node=gpu:titanrtx:2,gpu:2080ti:1", 1},
        {"tres_per_node=gpu:t4", 0},
        {"tres_per_node=gpu:4 cpus_per_gpu=9", 0},
        {"tres_per_node=gpu:1 comment=gpumem=40G min_nodes=3", 0},
        {"tres_per_node=shard:1 min_nodes=2", 0},
        {"nodelist=cpu1,big1", 2},
        {"nodelist=cpu1 tres_per_node=gpu", 0},
        {"constraint=nvlink exclude=big1 min_nodes=2", 0},
        {"partitions=unknown", 0},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const int64_t nodes =
            fit_nodes(fixture_place(CASES[i].fields), (struct where){0}, &fixture.arena);

        if (nodes != CASES[i].nodes)
            fail_msg("%s fits on %lld nodes", CASES[i].fields, (long long)nodes);
    }
}

static void the_search_can_be_kept_to_kinds_or_a_card(void **state)
{
    (void)state;
    const bool only_small[] = {false, true, false, false};
    const struct where smallest = {.card = &fixture.cluster->cards[0]};
    const struct placement *four = fixture_place("tres_per_job=gpu:4");

    assert_int_equal(fit_nodes(four, (struct where){.kinds = only_small}, &fixture.arena), 0);
    assert_int_equal(fit_nodes(four, smallest, &fixture.arena), 2);
    assert_true(fit_kind(four, SMALL));
    assert_false(fit_kind(fixture_place("tres_per_node=gpu:4"), SMALL));
    assert_true(fit_kind(fixture_place("tres_per_node=gpu:4"), BIG));
}

/* Only the two big nodes have anything free: one GPU and 4 CPUs each. */
static size_t few_rooms(void *data, size_t kind, struct node_free *rooms)
{
    (void)data;
    for (size_t i = 0; kind == BIG && i < 2; i++)
        rooms[i] = (struct node_free){fixture.cluster->kinds[kind].members[i], 4, 8000, {1}, false};
    return kind == BIG ? 2 : 0;
}

static int64_t promised(void *data, const char *type)
{
    (void)type;
    return *(const int64_t *)data;
}

static bool fits_now(const char *fields, int64_t gpus_promised)
{
    const struct live live = {&gpus_promised, .rooms = few_rooms, .gpus_promised = promised};
    const struct where largest = {.card = &fixture.cluster->cards[fixture.cluster->card_count - 1]};

    return fit_now(fixture_place(fields), largest, &live, &fixture.arena);
}

static void only_what_is_free_and_not_promised_fits_now(void **state)
{
    (void)state;
    assert_true(fits_now("tres_per_job=gpu:2", 0));
    assert_false(fits_now("tres_per_job=gpu:2", 1));
    assert_true(fits_now("tres_per_job=gpu:1", 1));
    assert_false(fits_now("tres_per_node=gpu:2", 0));
    assert_false(fits_now("tres_per_job=gpu:2 exclude=big2", 0));
    assert_false(fits_now("tres_per_job=gpu:1 cpus_per_task=5", 0));
    assert_false(fits_now("tres_per_job=gpu:1 exclusive=1", 0));
    assert_false(fits_now("tres_per_job=gpu:1 exclude=feature{nvlink}", 0));
    assert_false(fits_now("tres_per_job=gpu:1 nodelist=switch{s1} max_nodes=1", 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(the_fewest_idle_nodes_are_found),
        fixture_test(the_search_can_be_kept_to_kinds_or_a_card),
        fixture_test(only_what_is_free_and_not_promised_fits_now),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
