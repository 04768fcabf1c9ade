#include "tests/unit/support/allocation.h"
#include "tests/unit/support/fixture.h"

static const struct node_kind *kind_of(const char *node)
{
    return &fixture.cluster->kinds[cluster_node(fixture.cluster, node)->kind];
}

static const struct card *card_of(const char *node)
{
    return &fixture.cluster->cards[kind_of(node)->slots[0].card];
}

static void like_nodes_make_a_kind_and_the_lightest_comes_first(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"cpu[1-2]", "small1", "mixed1", "big[1-2]"};

    assert_int_equal(fixture.cluster->kind_count, COUNT_OF(NAMES));
    for (size_t k = 0; k < COUNT_OF(NAMES); k++)
        assert_string_equal(fixture.cluster->kinds[k].spec.name, NAMES[k]);
    assert_int_equal(kind_of("mixed1")->gpus, 4);
    assert_int_equal(kind_of("small1")->gpus, 2);
    assert_null(cluster_node(fixture.cluster, "big"));
    assert_string_equal(cluster_default_partition(fixture.cluster)->name, "lab");
    assert_null(cluster_partition(fixture.cluster, slice_of("la")));
}

static void weight_and_partitions_make_no_other_hardware(void **state)
{
    (void)state;
    static const struct node_spec NODES[] = {
        {"a", 8, 1, 1, 1000, 1, NULL, NULL, "x"},
        {"b", 8, 1, 1, 1000, 2, NULL, NULL, "y"},
        {"c", 8, 1, 1, 2000, 3, NULL, NULL, "x"},
    };
    fixture_use_cluster((struct cluster_spec){.nodes = NODES, .node_count = COUNT_OF(NODES)});
    assert_int_equal(fixture.cluster->kind_count, 3);
    assert_int_equal(kind_of("a")->hardware, kind_of("b")->hardware);
    assert_int_not_equal(kind_of("a")->hardware, kind_of("c")->hardware);
}

static void a_size_for_the_node_beats_one_for_the_type_and_that_the_table(void **state)
{
    (void)state;
    static const struct gpu_size SIZES[] = {{"A100_80GB", "big2", 1000},
                                            {"a100_80gb", NULL, 50000}};
    const struct cluster_spec spec = lab_spec();

    assert_int_equal(card_of("big1")->memory, 80 * 1024);
    cluster_destroy(fixture.cluster);
    fixture.cluster = cluster_create(&spec, (struct gpu_sizes){SIZES, COUNT_OF(SIZES)}, NULL);
    assert_int_equal(card_of("big1")->memory, 50000);
    assert_ptr_equal(card_of("big2"), &fixture.cluster->cards[0]);
    assert_int_equal(card_of("small1")->memory, 11 * 1024);
}

static void a_card_of_unknown_size_comes_last_and_no_gpu_is_lost(void **state)
{
    (void)state;
    struct node_spec node = {.name = "a", .gres = "gpu:2"};

    for (int i = 0; i < 2 * NODE_MOST_CARDS; i++)
        node.gres =
            arena_printf(&fixture.arena, "%s,gpu:%s%d:1", node.gres, i ? "odd" : "t", i + 4);
    fixture_use_cluster((struct cluster_spec){.nodes = &node, .node_count = 1});
    assert_int_equal(kind_of("a")->gpus, 2 + 2 * NODE_MOST_CARDS);
    assert_string_equal(fixture.cluster->cards[0].type, "t4");
    assert_int_equal(fixture.cluster->cards[1].memory, 0);
}

static void a_partition_is_preemptible_only_if_all_its_rivals_outrank_it(void **state)
{
    (void)state;
    struct cluster_spec spec = lab_spec();
    struct partition partitions[] = {spec.partitions[0], spec.partitions[1], spec.partitions[3]};

    assert_true(cluster_partition(fixture.cluster, slice_of("idle"))->preemptible);
    assert_false(cluster_partition(fixture.cluster, slice_of("lab"))->preemptible);
    spec.partitions = partitions;
    spec.partition_count = COUNT_OF(partitions);
    partitions[1].tier = 1;
    fixture_use_cluster(spec);
    assert_false(fixture.cluster->partitions[2].preemptible);
    partitions[1].tier = 2;
    partitions[2].yields = false;
    fixture_use_cluster(spec);
    assert_false(fixture.cluster->partitions[2].preemptible);
}

static void an_empty_cluster_can_be_judged_on(void **state)
{
    (void)state;
    fixture_use_cluster((struct cluster_spec){0});
    fixture_load_shipped("");
    assert_true(fixture_submit("tres_per_node=gres:gpu:1 exclude=a"));
    assert_true(fixture_submit("comment=benchmark")); /* Slurm says that it has no partition */
    assert_null(fixture_finding(OUTCOME_FAILED));
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    static const struct gpu_size SIZE = {"a100_80gb", "big2", 1000};
    const struct cluster_spec spec = lab_spec();
    bool failed = true;

    for (size_t nth = 1; failed; nth++) {
        allocation_fail_at(nth);
        struct cluster *cluster = cluster_create(&spec, (struct gpu_sizes){&SIZE, 1}, NULL);
        failed = allocation_restore();
        assert_int_equal(cluster == NULL, failed);
        cluster_destroy(cluster);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(like_nodes_make_a_kind_and_the_lightest_comes_first),
        fixture_test(weight_and_partitions_make_no_other_hardware),
        fixture_test(a_size_for_the_node_beats_one_for_the_type_and_that_the_table),
        fixture_test(a_card_of_unknown_size_comes_last_and_no_gpu_is_lost),
        fixture_test(a_partition_is_preemptible_only_if_all_its_rivals_outrank_it),
        fixture_test(an_empty_cluster_can_be_judged_on),
        fixture_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
