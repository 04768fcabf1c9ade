#include "tests/unit/support/fixture.h"

struct count {
    const char *fields;
    int64_t gpus;
};

static void assert_gpus(const char *fields, int64_t wanted)
{
    const int64_t gpus = placement_gpus(fixture_place(fields), true);

    if (gpus != wanted)
        fail_msg("%s comes to %lld GPUs, not %lld", fields, (long long)gpus, (long long)wanted);
}

/* Each as Slurm 22.05 spells it, and with the "gres/" of 23.11. */
static void assert_counts(const struct count *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *respelt = arena_string(&fixture.arena, cases[i].fields);

        for (char *at = respelt; (at = strstr(at, "gres:"));)
            at[strlen("gres")] = '/';
        assert_gpus(cases[i].fields, cases[i].gpus);
        assert_gpus(respelt, cases[i].gpus);
    }
}

static void a_slurm_that_repeats_gpus_gives_them_on_each_node_past_their_count(void **state)
{
    (void)state;
    static const struct count CASES[] = {
        {"tres_per_job=gres:gpu:2", 2},
        {"tres_per_job=gres:gpu:2 tasks=2", 2},
        {"tres_per_job=gres:gpu:2 tasks=3", 6},
        {"tres_per_job=gres:gpu:2 tasks=8 max_nodes=2", 2},
        {"tres_per_job=gres:gpu:2 tres_per_node=gres:gpu:1 tasks=8", 2},
        {"tres_per_job=gres:gpu:titanrtx:2,gres:gpu:2080ti:1", 4},
        {"tasks_per_gpu=2 tasks=4", 8},
    };
    struct cluster_spec spec = lab_spec();

    spec.repeats_gpus = true;
    fixture_use_cluster(spec);
    assert_counts(CASES, COUNT_OF(CASES));
    fixture_load_shipped("");
    assert_true(fixture_submit("tres_per_job=gres:gpu:1 tasks=8"));
    assert_int_equal(fixture.verdict.gpus, 1);
    assert_false(fixture_submit("tres_per_job=gres:gpu:2 tasks=100"));
    assert_contains(fixture.message, "(2 on each of 6 nodes)");
}

static void each_form_of_asking_is_counted(void **state)
{
    (void)state;
    static const struct count CASES[] = {
        {"", 0},
        {"tres_per_node=gres:gpu", 1},
        {"tres_per_node=gres:gpu:a100_80gb", 1},
        {"tres_per_node=gres:gpu:titanrtx:2,gres:gpu:2080ti:1", 3},
        {"tres_per_node=gres:gpu:3,gres:gpu:1", 1},
        {"tres_per_node=gres:gpu:3,gres:gpu:0", 3},
        {"tres_per_node=gres:gpu:0", 0},
        {"tres_per_node=gres:gpu:1k", 1024},
        {"tres_per_node=gres:fpga:3", 0},
        {"tres_per_job=gres:gpu:3 tasks=8", 3},
        {"tres_per_task=gres:gpu:1 tasks=3", 3},
        {"tres_per_task=cpu=2,gres/gpu=1 tasks=3", 3},
        {"tres_per_task=gres:gpu:1 tasks_per_node=2 min_nodes=2 max_nodes=2", 4},
        {"tres_per_socket=gres:gpu:2 sockets_per_node=2", 4},
        {"tasks=6 tasks_per_gpu=2", 3},
        {"tres_per_node=gres:shard:4", 1},
        {"tres_per_node=gres:mps:50 min_nodes=2 max_nodes=2", 2},
        {"tres_per_node=gpu:a,gpu:b,gpu:c,gpu:d,gpu:e,gpu:f,gpu:g,gpu:h,gpu:i", 2000000000},
    };
    assert_counts(CASES, COUNT_OF(CASES));
    assert_int_equal(placement_gpus(fixture_place("tres_per_node=gres:shard:4"), false), 0);
}

static void gpus_for_each_node_count_on_the_most_nodes(void **state)
{
    (void)state;
    static const struct count CASES[] = {
        {"tres_per_node=gres:gpu:1 tasks=3 cpus_per_task=20 cpus=60", 3},
        {"tres_per_node=gres:gpu:1 min_nodes=1 max_nodes=3", 3},
        {"tres_per_node=gres:gpu:2 tasks=8 max_nodes=1", 2},
        {"tres_per_node=gres:gpu:2 nodelist=big[1-2]", 4},
        {"tres_per_node=gres:gpu:2 nodelist=big1,big1", 2},
        {"tres_per_node=gres:gpu:1 tasks=64 constraint=nvlink", 2},
    };
    assert_counts(CASES, COUNT_OF(CASES));
}

static void a_whole_node_comes_with_all_its_gpus(void **state)
{
    (void)state;
    static const struct count CASES[] = {
        {"exclusive=1", 4},
        {"exclusive=0 tres_per_job=gres:gpu:1", 1},
        {"exclusive=1 tres_per_job=gres:gpu:1", 4},
        {"partitions=lab,whole", 4},
        {"exclusive=1 min_nodes=4 max_nodes=4", 14},
        {"exclusive=1 nodelist=cpu1", 0},
        {"exclusive=1 nodelist=cpu1 min_nodes=2 max_nodes=2", 4},
        {"exclusive=1 exclude=big[1-2],mixed1", 2},
        {"exclusive=1 avoided=big[1-2],mixed1,small1", 0},
        {"exclusive=1 reserved_nodes=small1", 4}, /* it may outlive the reservation */
        {"tres_per_node=gres:gpu:2 tasks=40 cpus=1 overcommit=1", 2},
        {"tres_per_node=gres:gpu:2 tasks=3 cpus=1 overcommit=1 spread=1", 6},
        {"tres_per_node=gres:gpu:2 constraint=amd*3", 6},
        {"tres_per_job=gres:gpu:1 prefer=[amd*2&intel*1]", 3},
        {"tres_per_task=gres:gpu:1 tasks=2 min_nodes=2 max_nodes=2 tasks_per_node=2", 4},
        {"tres_per_task=gres:gpu:2 tasks=1 cpus_per_node=2", 4},
        {"tres_per_task=gres:gpu:2 tasks=1 nodelist=big[1-2]", 4},
        {"exclusive=1 exclude=mixed1 constraint=intel", 0},
        {"exclusive=1 exclude=mixed1 constraint=intel prefer=nvlink", 4},
        {"exclusive=1 exclude=mixed1 constraint=intel*1", 4},
        {"exclusive=1 constraint=(nvlink)intel", 4},
        {"exclusive=1 exclude=mixed1 constraint=intel prefer=[nvlink]intel", 4},
        {"exclusive=1 exclude=mixed1 tres_per_node=gres:gpu:2080ti:1", 2},
    };
    assert_counts(CASES, COUNT_OF(CASES));
}

static void what_slurm_reads_into_a_request_is_counted(void **state)
{
    (void)state;
    static const struct count CASES[] = {
        {"exclusive=1 tres_per_node=gres:gpu:_100a80gb:1", 4}, /* it has a100_80gb's checksum */
        {"exclusive=1 nodelist=cpu2,mixed1", 4},
        {"exclusive=1 nodelist=cpu2,mixed1 contiguous=1", 6},
        {"tres_per_node=gres:gpu:1 nodelist=small1,big2 contiguous=1", 4},
        {"tres_per_node=gres:gpu:1 nodelist=big[1-2] contiguous=1", 2},
        {"tres_per_node=gres:gpu:1 exclude=cpu1 contiguous=1", 1},
        {"tres_per_node=gres:gpu:2 nodelist=small1 constraint=nvlink*1", 4},
        {"exclusive=1 nodelist=cpu1 prefer=nvlink*2", 8},
        {"tres_per_job=gres:gpu:2 constraint=[amd*1&intel*1]", 4},
        {"tres_per_job=gres:gpu:2 constraint=amd*1", 2},
        {"tres_per_task=gres:gpu:a100_80gb:1 tasks=1 cpus_per_gpu=4", 4},
        {"tres_per_task=gres:gpu:a100_80gb:1 tasks=1 cpus_per_gpu=4 tasks_per_node=1", 1},
        {"tres_per_task=gres:gpu:1 tasks=1 cpus_per_gpu=4 cpus_per_task=4", 1},
        {"tres_per_node=gres:gpu:2 nodelist=feature{nvlink}", 12},
        {"tres_per_node=gres:gpu:2 nodelist=feature{nvlink} min_nodes=1 max_nodes=1", 2},
        {"exclusive=1 nodelist=cpu1,switch{s1} min_nodes=1 max_nodes=1", 4},
    };
    assert_counts(CASES, COUNT_OF(CASES));
}

static int64_t least_gigabytes(const char *fields)
{
    return placement_least_gpu_memory(fixture_place(fields)) / 1024;
}

static void the_least_memory_is_of_the_cards_that_it_could_get(void **state)
{
    (void)state;
    assert_int_equal(placement_least_gpu_memory(fixture_place("")), UNSET);
    assert_int_equal(least_gigabytes("tres_per_node=gpu"), 11);
    assert_int_equal(least_gigabytes("tres_per_node=gpu card=titanrtx"), 24);
    assert_int_equal(least_gigabytes("tres_per_node=gpu nodelist=big1"), 80);
    assert_int_equal(least_gigabytes("tres_per_node=gpu:titanrtx exclusive=1"), 11);
}

static void the_others_are_the_open_nodes_that_are_not_kept(void **state)
{
    (void)state;
    const bool keep[] = {true, false, true, false};

    assert_string_equal(placement_others(fixture_place(""), keep, &fixture.arena),
                        "small1,big[1-2]");
    assert_string_equal(
        placement_others(fixture_place("exclude=big1,small1"), keep, &fixture.arena), "big2");
    assert_null(placement_others(fixture_place("constraint=intel"), keep, &fixture.arena));
    assert_string_equal(nodes_without(fixture.cluster, "big[1-2],cpu1", "big1", &fixture.arena),
                        "cpu1,big2");
}

static void an_update_gives_what_starting_afresh_would(void **state)
{
    (void)state;
    static const char *const STATES[] = {
        "exclusive=1 nodelist=small1",
        "exclusive=1",
        "exclusive=1 exclude=mixed1 constraint=intel",
        "partitions=whole exclude=big[1-2],mixed1",
        "",
        "partitions=other exclusive=1",
    };
    struct request job = lab_job();
    struct placement placement;

    assert_int_equal(placement_init(&placement, &job, fixture.cluster, &fixture.arena), 0);
    for (size_t i = 0; i < COUNT_OF(STATES); i++) {
        job = fixture_job(STATES[i]);
        assert_int_equal(placement_update(&placement, &fixture.arena), 0);
        assert_gpus(STATES[i], placement_gpus(&placement, true));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(each_form_of_asking_is_counted),
        fixture_test(a_slurm_that_repeats_gpus_gives_them_on_each_node_past_their_count),
        fixture_test(gpus_for_each_node_count_on_the_most_nodes),
        fixture_test(a_whole_node_comes_with_all_its_gpus),
        fixture_test(what_slurm_reads_into_a_request_is_counted),
        fixture_test(the_least_memory_is_of_the_cards_that_it_could_get),
        fixture_test(the_others_are_the_open_nodes_that_are_not_kept),
        fixture_test(an_update_gives_what_starting_afresh_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
