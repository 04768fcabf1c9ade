#include "common/units.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/settings/node_config.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

static struct node_config *accepted(const char *content)
{
    struct problem_list problems = {0};
    struct node_config *config =
        node_config_read(scratch_write("nodecheck.conf", content), &problems);

    if (!config)
        fail_msg("%s", problems.items[0].text);
    return config;
}

static void expect_refusal(const char *content, const char *part)
{
    struct problem_list problems = {0};

    assert_null(node_config_read(scratch_write("nodecheck.conf", content), &problems));
    assert_int_equal(problems.count, 1);
    assert_contains(problems.items[0].text, part);
    problem_list_clear(&problems);
}

static void assert_threshold(struct threshold threshold, enum threshold_kind kind, double value)
{
    assert_int_equal(threshold.kind, kind);
    assert_true(threshold.value == value);
}

static void assert_same_thresholds(const struct thresholds *a, const struct thresholds *b)
{
    assert_threshold(a->warn, b->warn.kind, b->warn.value);
    assert_threshold(a->drain, b->drain.kind, b->drain.value);
}

static void the_sample_file_equals_the_defaults(void **state)
{
    struct node_config *defaults = accepted("");
    struct node_config *sample = node_config_read("etc/nodecheck.conf", NULL);

    (void)state;
    assert_non_null(sample);
    assert_memory_equal(sample->slurm_conf, defaults->slurm_conf,
                        offsetof(struct node_config, stray.ignore) -
                            offsetof(struct node_config, slurm_conf));
    assert_string_equal(sample->stray.ignore, defaults->stray.ignore);
    assert_memory_equal(&sample->klog.xids, &defaults->klog.xids, sizeof sample->klog.xids);
    assert_false(notify_is_on(&sample->notify));
    assert_int_equal(sample->disk_count, defaults->disk_count);
    for (size_t i = 0; i < sample->disk_count; i++) {
        assert_int_equal(sample->disks[i].group, defaults->disks[i].group);
        assert_int_equal(sample->disks[i].mode, defaults->disks[i].mode);
        assert_same_thresholds(&sample->disks[i].space, &defaults->disks[i].space);
        assert_same_thresholds(&sample->disks[i].inodes, &defaults->disks[i].inodes);
    }
    node_config_destroy(defaults);
    node_config_destroy(sample);
}

static void settings_are_read_as_people_type_them(void **state)
{
    struct node_config *config = accepted("\xef\xbb\xbf[Hung_Task]\r\n  After = \"90 s\" ; why\r\n"
                                          "[DISK Scratch]\r\n\tPath = '/my data//x/'\r\n"
                                          "WARN = 80 %  # early\r\nInodes-Drain = 5000 Free\r\n");

    (void)state;
    assert_int_equal(config->hung_after_ms, 90000);
    assert_string_equal(config->disks[0].path, "/my data/x");
    assert_threshold(config->disks[0].space.warn, THRESHOLD_PERCENT_USED, 80);
    assert_threshold(config->disks[0].inodes.drain, THRESHOLD_AMOUNT_FREE, 5000);
    node_config_destroy(config);
}

static void a_lone_threshold_gets_a_partner_that_leaves_a_gap(void **state)
{
    static const struct {
        const char *line;
        struct thresholds space;
    } cases[] = {
        {"drain = 80%", {{THRESHOLD_PERCENT_USED, 75}, {THRESHOLD_PERCENT_USED, 80}}},
        {"drain = 2.5% free", {{THRESHOLD_PERCENT_USED, 85}, {THRESHOLD_PERCENT_USED, 97.5}}},
        {"drain = 10G", {{THRESHOLD_AMOUNT_FREE, 20.0 * GIB}, {THRESHOLD_AMOUNT_FREE, 10.0 * GIB}}},
        {"drain = never", {{THRESHOLD_PERCENT_USED, 85}, {THRESHOLD_NEVER, 0}}},
        {"warn = 70%", {{THRESHOLD_PERCENT_USED, 70}, {THRESHOLD_PERCENT_USED, 95}}},
        {"warn = 95%", {{THRESHOLD_PERCENT_USED, 95}, {THRESHOLD_NEVER, 0}}},
        {"warn = 1T", {{THRESHOLD_AMOUNT_FREE, 1024.0 * GIB}, {THRESHOLD_NEVER, 0}}},
    };
    char content[128];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        FIXED_PRINTF(content, "[disk a]\npath = /\n%s\n", cases[i].line);

        struct node_config *config = accepted(content);

        assert_same_thresholds(&config->disks[0].space, &cases[i].space);
        assert_int_equal(config->disks[0].inodes.drain.kind == THRESHOLD_NEVER,
                         cases[i].space.drain.kind == THRESHOLD_NEVER);
        node_config_destroy(config);
    }
}

static void each_mistake_is_named_with_its_line(void **state)
{
    (void)state;
    expect_refusal("[disk a]\npath = /\nwarn = 85\n", ":3: warn: \"85\" is not");
    expect_refusal("[disk a]\npath = /\nwarn = 0.85\n", ":3: warn");
    expect_refusal("[disk a]\npath = /\nwarn = 85,5%\n", ":3: warn");
    expect_refusal("[disk a]\npath = /\ndrain = 101%\n", ":3: drain");
    expect_refusal("[disk a]\npath = /\ninodes_warn = 90\n", ":3: inodes_warn");
    expect_refusal("[disk a]\npath = /\nwarn = 90%\ndrain = 80%\n", ":1: [disk a]: warn must");
    expect_refusal("[disk a]\npath = /\nwarn = 1G\ndrain = 2G\n", ":1: [disk a]: warn must");
    expect_refusal("[disk a]\nwarn = 90%\n", "a path is needed");
    expect_refusal("[disk a]\npath = local\nmounted = yes\n", "one mount point");
    expect_refusal("[disk]\npath = /\n", "needs a name");
    expect_refusal("[gpus]\nmode = off\n", "gpu");
    expect_refusal("[gpu a]\nmode = off\n", "takes no name");
    expect_refusal("[xid]\nxid79 = warn\n", ":2: \"xid79\" is not an Xid code");
    expect_refusal("[xid]\n79 = ignore\n", "ok, warn or drain");
    expect_refusal("[nodecheck]\ntimeout = 5\n", "at most 5s");
    expect_refusal("[nodecheck]\nstate_dir =\n", ":2:");
    expect_refusal("[disk a]\npath = /\ntype = xfs\n", "type goes with mounted");
    expect_refusal("[gpu]\nnodes =\n", ":2: nodes is empty");
    expect_refusal("[script]\ncommand = true\n", "needs a name");
    expect_refusal("[script a]\n", ":1: [script a]: a command is needed");
    expect_refusal("[script a (boot 1)]\ncommand = true\n", "none of");
    expect_refusal("[script a]\ncommand = true\ntimeout = 10\n", "at most 30s");
    expect_refusal("[log a]\nverdict = drain\n", "match is needed");
    expect_refusal("[log a]\nmatch = a(\n", "no extended regular expression");
    expect_refusal("[daemon a]\nprocess = /usr/sbin/sshd\n", "without a folder");
    expect_refusal("[link a]\ndevice = eth0, eth1\n", "one name");
}

static void a_slow_script_prolongs_the_run_only_where_it_runs(void **state)
{
    struct node_config *config = accepted("[script a]\ncommand = a\ntimeout = 20s\n[script "
                                          "b]\ncommand = b\ntimeout = 30s\nmode = off\n");

    (void)state;
    assert_int_equal(config->overtime_ms, 15000);
    config->sites[0].mode = MODE_OFF;
    node_config_sum_up_sites(config);
    assert_int_equal(config->overtime_ms, 0);
    assert_int_equal(config->modes[CHECK_SCRIPT], MODE_OFF);
    node_config_destroy(config);
}

static void running_out_of_memory_never_gives_half_the_settings(void **state)
{
    const char *path = scratch_write("nodecheck.conf", "[disk a]\npath = /a\n[gpu]\nmode = off\n");

    (void)state;
    for (size_t nth = 1;; nth++) {
        struct problem_list problems = {0};

        allocation_fail_at(nth);

        struct node_config *config = node_config_read(path, &problems);
        bool failed = allocation_restore();

        assert_true(config ? config->modes[CHECK_GPU] == MODE_OFF && config->disk_count == 1
                           : problem_list_total(&problems) > 0);
        node_config_destroy(config);
        problem_list_clear(&problems);
        if (!failed)
            break;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_sample_file_equals_the_defaults),
        scratch_test(settings_are_read_as_people_type_them),
        scratch_test(a_lone_threshold_gets_a_partner_that_leaves_a_gap),
        scratch_test(each_mistake_is_named_with_its_line),
        scratch_test(a_slow_script_prolongs_the_run_only_where_it_runs),
        scratch_test(running_out_of_memory_never_gives_half_the_settings),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
