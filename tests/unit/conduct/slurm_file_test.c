#include "conduct/slurm_conf/slurm_file.h"

#include "conduct/slurm_conf/slurm_cluster.h"
#include "conduct/slurm_conf/slurm_lines.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

static struct slurm_file parsed(const char *content)
{
    struct slurm_file file = {0};
    struct problem problem = {""};

    slurm_file_parse(&file, "slurm.conf", content, &problem);
    assert_string_equal(problem.text, "");
    return file;
}

static void values_are_read_as_slurm_reads_them(void **state)
{
    static const char *const spellings[] = {
        "Licenses=a:1,b",
        "Licenses=old\nlicenses=a:1,b\n",
        "  LICENSES = a:1,b # a remark\r\n",
        "Licenses=\"a:1,b\"\n#Licenses=other\n",
        "Licenses=a:1,\\\nb\n",
        "Licenses=a:1,\\  # a remark\nb\n",
        "KillWait=2 Licenses=a:1,b MinJobAge=5\n",
        "Licenses=a:1,b\nNodeName=n Licenses=other\n",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct slurm_file file = parsed(spellings[i]);

        assert_string_equal(slurm_value(file.settings, "Licenses"), "a:1,b");
        slurm_file_free(&file);
    }
}

static void includes_are_followed_in_place(void **state)
{
    const char *path = scratch_write("slurm.conf", "ClusterName=Lab\nA=1\nB=1\nInclude %c.conf\n"
                                                   "B=3\ninclude parts/*.conf\nInclude no/*.conf");
    struct slurm_file file = {0};

    (void)state;
    scratch_write("lab.conf", "A=2\nB=2\n");
    scratch_write("parts/one.conf", "C=x\\#y\n");
    assert_int_equal(slurm_file_read(&file, path, NULL), 0);
    assert_string_equal(slurm_value(file.settings, "A"), "2");
    assert_string_equal(slurm_value(file.settings, "B"), "3");
    assert_string_equal(slurm_value(file.settings, "C"), "x#y");
    slurm_file_free(&file);
}

static void faults_name_their_file_and_line(void **state)
{
    static const struct {
        const char *content, *complaint;
    } faults[] = {
        {"A=1\n\nwhat is this\n", "slurm.conf:3: expected Key=Value"},
        {"Include slurm.conf\n", "slurm.conf:1: the Include files include each other"},
        {"Include absent.conf\n", "absent.conf"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        struct slurm_file file = {0};
        struct problem problem;

        assert_int_equal(
            slurm_file_read(&file, scratch_write("slurm.conf", faults[i].content), &problem), -1);
        assert_contains(problem.text, faults[i].complaint);
        slurm_file_free(&file);
    }
}

static const char nodes_and_partitions[] =
    "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\n"
    "NodeName=DEFAULT Weight=7 Sockets=2\n"
    "NodeName=DEFAULT CoresPerSocket=4\n"
    "NodeName=cpu[1-3]\n"
    "NodeName=gpu1 Weight=9 Feature=fast Gres=gpu:t4:2 RealMemory=900 MemSpecLimit=100\n"
    "NodeSet=quick Feature=fast\n"
    "PartitionName=DEFAULT PriorityTier=5 PreemptMode=OFF\n"
    "PartitionName=first Nodes=cpu[1-2],quick Default=YES\n"
    "PartitionName=last Nodes=ALL Default=yes\n"
    "PartitionName=idle Nodes=quick PriorityTier=1 PreemptMode=CANCEL\n";

static void the_cluster_follows_defaults_and_node_sets(void **state)
{
    struct slurm_file file = parsed(nodes_and_partitions);
    struct cluster *cluster = slurm_cluster_create(&file, (struct gpu_sizes){0}, NULL);
    const struct node_spec *cpu = &cluster->kinds[cluster_node(cluster, "cpu3")->kind].spec;
    const struct node_spec *gpu = &cluster->kinds[cluster_node(cluster, "gpu1")->kind].spec;

    (void)state;
    assert_int_equal(cpu->weight, 7);
    assert_int_equal(cpu->cpus, 8);
    assert_string_equal(cpu->partitions, "last");
    assert_int_equal(gpu->weight, 9);
    assert_int_equal(gpu->memory, 800);
    assert_string_equal(gpu->partitions, "first,last,idle");
    assert_string_equal(cluster_default_partition(cluster)->name, "last");
    assert_true(cluster_partition(cluster, slice_of("idle"))->preemptible);
    assert_false(cluster_partition(cluster, slice_of("first"))->yields);
    cluster_destroy(cluster);
    slurm_file_free(&file);
}

/* The value of `key` once the lines are appended. */
static void assert_merged(const char *content, int64_t seats, const char *key, const char *value)
{
    struct slurm_file before = parsed(content);
    struct text whole = {0};

    text_add(&whole, content);
    slurm_lines_write(&before, seats, &whole);

    struct slurm_file after = parsed(text_string(&whole));
    assert_string_equal(slurm_value(after.settings, key), value);
    slurm_file_free(&after);
    slurm_file_free(&before);
    text_free(&whole);
}

static void the_sites_plugins_come_first_and_ours_only_once(void **state)
{
    (void)state;
    assert_merged("", 0, "JobSubmitPlugins", "conduct");
    assert_merged("JobSubmitPlugins=lua", 0, "JobSubmitPlugins", "lua,conduct");
    assert_merged("JobSubmitPlugins=job_submit/conduct", 0, "JobSubmitPlugins",
                  "job_submit/conduct");
}

static void seats_are_never_doubled_and_never_fewer(void **state)
{
    const char *two = "own:3,gpu_limit_1:1000000,gpu_ceiling_1:1000000,"
                      "gpu_limit_2:1000000,gpu_ceiling_2:1000000";

    (void)state;
    assert_merged("Licenses=own:3", 2, "Licenses", two);
    assert_merged("Licenses=gpu_limit_1:1000000,own:3,gpu_ceiling_1:1000000", 2, "Licenses", two);
    assert_merged("Licenses=own:3,gpu_limit_2:5", 1, "Licenses", two);
}

static void a_health_check_gets_less_time_than_its_interval(void **state)
{
    (void)state;
    assert_merged("HealthCheckInterval=60\n", 0, "HealthCheckInterval", "90");
    assert_merged("HealthCheckInterval=300\n", 0, "HealthCheckInterval", "300");
    assert_merged("HealthCheckInterval=5\n", 0, "HealthCheckInterval", "5");
    assert_merged("HealthCheckInterval=60\nHealthCheckTimeout=45\n", 0, "HealthCheckInterval",
                  "60");
    assert_merged("HealthCheckInterval=60\nHealthCheckTimeout=60\n", 0, "HealthCheckTimeout", "59");
    assert_merged("HealthCheckInterval=10\nHealthCheckTimeout=20\n", 0, "HealthCheckInterval",
                  "90");
    assert_merged("HealthCheckInterval=0\nHealthCheckTimeout=20\n", 0, "HealthCheckInterval", "0");
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    for (size_t nth = 1;; nth++) {
        struct slurm_file file = {0};
        struct cluster *cluster = NULL;

        allocation_fail_at(nth);
        if (slurm_file_parse(&file, "slurm.conf", nodes_and_partitions, NULL) == 0)
            cluster = slurm_cluster_create(&file, (struct gpu_sizes){0}, NULL);

        const bool failed = allocation_restore();
        assert_int_equal(cluster == NULL, failed);
        cluster_destroy(cluster);
        slurm_file_free(&file);
        if (!failed)
            break;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_read_as_slurm_reads_them),
        scratch_test(includes_are_followed_in_place),
        scratch_test(faults_name_their_file_and_line),
        cmocka_unit_test(the_cluster_follows_defaults_and_node_sets),
        cmocka_unit_test(the_sites_plugins_come_first_and_ours_only_once),
        cmocka_unit_test(seats_are_never_doubled_and_never_fewer),
        cmocka_unit_test(a_health_check_gets_less_time_than_its_interval),
        cmocka_unit_test(any_allocation_may_fail),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
