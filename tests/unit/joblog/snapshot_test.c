#include "joblog/snapshot.h"

#include "job_submit/model/request.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

static const char sample[] =
    "{\"version\": 1, \"accounts_enforced\": true,\n"
    " \"partitions\": [{\"name\": \"lab\", \"default\": true, \"max_time\": \"2-00:00:00\"},\n"
    "  {\"name\": \"idle\", \"tier\": 0, \"yields\": true, \"default_time\": \"unlimited\"}],\n"
    " \"nodes\": [{\"names\": \"gpu[9-11]\", \"cpus\": 32, \"memory\": \"256G\",\n"
    "   \"gres\": \"gpu:mystery:4\"},\n"
    "  {\"names\": \"spare\", \"memory\": 1000, \"partitions\": \"\"}]}\n";

static const struct gpu_sizes no_sizes;

static void missing_keys_have_defaults(void **state)
{
    (void)state;
    struct cluster *cluster = snapshot_parse(sample, no_sizes, NULL);
    const struct partition *lab = cluster_default_partition(cluster);
    const struct node_kind *gpu = &cluster->kinds[cluster_node(cluster, "gpu10")->kind];

    assert_int_equal(cluster->node_count, 4);
    assert_true(cluster->accounts_enforced && !cluster->one_task_per_core);
    assert_int_equal(lab->max_time, 2 * 24 * 60);
    assert_true(lab->default_time == UNSET && lab->max_nodes == UNLIMITED);
    assert_true(cluster_partition(cluster, slice_of("idle"))->preemptible);
    assert_int_equal(gpu->spec.memory, 256 * 1024);
    assert_string_equal(gpu->spec.name, "gpu[9-11]");
    assert_string_equal(gpu->spec.partitions, "lab,idle");
    assert_false(lab->has_kind[cluster_node(cluster, "spare")->kind]);
    cluster_destroy(cluster);
}

static void both_layouts_read_back_the_same(void **state)
{
    (void)state;
    struct cluster *cluster = snapshot_parse(sample, no_sizes, NULL);
    struct text line = {0}, readable = {0}, again = {0};

    snapshot_write(cluster, SNAPSHOT_ONE_LINE, &line);
    snapshot_write(cluster, SNAPSHOT_READABLE, &readable);
    assert_contains(readable.data, "true,\n \"partitions\": [\n  {\"name\": \"lab\", \"default\"");
    assert_contains(readable.data, "}],\n \"nodes\": [\n  {\"names\": ");
    assert_contains(readable.data, "\"gres\": \"gpu:mystery:4\", \"partitions\": \"lab,idle\"}");
    assert_lacks(line.data, "\n");
    assert_contains(line.data, "\"default_time\":\"unlimited\"");
    for (int i = 0; i < 2; i++) {
        struct cluster *copy = snapshot_parse(i ? line.data : readable.data, no_sizes, NULL);

        text_reset(&again);
        snapshot_write(copy, SNAPSHOT_ONE_LINE, &again);
        assert_string_equal(again.data, line.data);
        cluster_destroy(copy);
    }
    text_free(&line);
    text_free(&readable);
    text_free(&again);
    cluster_destroy(cluster);
}

static void gpu_sizes_come_from_the_reader(void **state)
{
    (void)state;
    const struct gpu_size size = {"mystery", NULL, 4096};
    struct cluster *cluster = snapshot_parse(sample, (struct gpu_sizes){&size, 1}, NULL);

    assert_int_equal(cluster->cards[0].memory, 4096);
    cluster_destroy(cluster);
}

#define WITH_NODES(nodes) "{\"version\": 1, \"partitions\": [], \"nodes\": [" nodes "]}"

static void a_bad_file_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "line 1 is not valid JSON"},
        {"{\n\"version\" 1}", "line 2 is not valid JSON"},
        {WITH_NODES("") "\n{}", "line 2 is not valid JSON"},
        {"[]", "lacks \"version\": 1"},
        {"{\"version\": 2}", "has version 2"},
        {"{\"version\": 1}", "needs a list \"partitions\""},
        {WITH_NODES("3"), "item 1 of \"nodes\": it must be an object"},
        {WITH_NODES("{}"), "\"names\" is missing"},
        {WITH_NODES("{\"names\": \"a\", \"cpu\": 1}"), "did you mean \"cpus\"?"},
        {WITH_NODES("{\"names\": \"a\", \"cpus\": -1}"), "\"cpus\": it must be a whole number"},
        {WITH_NODES("{\"names\": \"a\", \"cpus\": \"unlimited\"}"), "must be a number"},
        {WITH_NODES("{\"names\": \"a\", \"memory\": \"lots\"}"), "\"memory\": "},
        {WITH_NODES("{\"names\": [\"a\"]}"), "must be a string"},
        {WITH_NODES("{\"names\": \"a[1-\"}"), "no list of nodes"},
        {WITH_NODES("{\"names\": \"a[1-2]\"}, {\"names\": \"a2\"}"), "\"a2\" is listed twice"},
        {WITH_NODES("{\"names\": \"a[1-60000]\"}, {\"names\": \"b[1-60000]\"}"), "more than"},
    };
    struct problem problem;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(snapshot_load(scratch_write("c.json", cases[i][0]), no_sizes, &problem));
        assert_contains(problem.text, "c.json: ");
        assert_contains(problem.text, cases[i][1]);
    }
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    struct problem problem;
    bool failed = true;

    for (size_t nth = 1; failed; nth++) {
        allocation_fail_at(nth);
        struct cluster *cluster = snapshot_parse(sample, no_sizes, &problem);
        failed = allocation_restore();
        assert_true(failed == !cluster);
        if (failed)
            assert_contains(problem.text, "out of memory");
        cluster_destroy(cluster);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_keys_have_defaults),
        cmocka_unit_test(both_layouts_read_back_the_same),
        cmocka_unit_test(gpu_sizes_come_from_the_reader),
        scratch_test(a_bad_file_is_refused_with_its_cause),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
