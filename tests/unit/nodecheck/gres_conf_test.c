#include "nodecheck/slurm/gres_conf.h"

#include <inttypes.h>

#include "nodecheck/base/fixed_string.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

/* NVML lists the devices in this order. */
static const struct device_list FOUND = {4, {2, 3, 0, 1}};

/* `expected` is the devices by Slurm's index, or the problem. */
static void expect_order(const char *lines, const char *gres, const char *expected)
{
    struct gres_conf conf = {0};
    struct device_list ordered;
    struct problem problem;
    char devices[64] = "";

    scratch_write("gres.conf", lines);
    if (gres_conf_read(scratch_write("slurm.conf", ""), "gpu02", &conf, &problem) < 0 ||
        gres_conf_order(&conf, gres, &FOUND, &ordered, &problem) < 0) {
        assert_contains(problem.text, expected);
        return;
    }
    for (size_t i = 0; i < ordered.count; i++) {
        char device[24];

        FIXED_PRINTF(device, "%" PRId64, ordered.devices[i]);
        fixed_append(devices, sizeof devices, " ", device);
    }
    assert_string_equal(devices, expected);
}

static void listed_files_follow_the_types_in_the_nodes_gres(void **state)
{
    static const char mixed[] = "Name=gpu Type=t4 File=/dev/nvidia[0,2]\n"
                                "Name=gpu Type=A40 File=/dev/nvidia1\nName=mps File=/dev/nvidia1\n";

    (void)state;
    expect_order(mixed, "gpu:a40:1(S:0),gpu:t4:2(S:0-1),mps:100", "1 0 2");
    expect_order(mixed, "gpu:3", "0 2 1");
    expect_order(mixed, "gpu:t4:1,gpu:a40:1", "0 1");
    expect_order(mixed, "gpu:4", "a File for 3 of Slurm's 4 GPUs");
    expect_order("Name=gpu MultipleFiles=/dev/nvidia0,/dev/nvidia-caps/nvidia-cap12\n"
                 "Name=gpu File=/dev/nvidia1\nName=gpu File=/dev/dri/renderD128\n",
                 "gpu:3", "-1 1 -1");
}

static void autodetect_has_its_own_orders(void **state)
{
    (void)state;
    expect_order("AutoDetect=nvml\n", "gpu:4", "2 3 0 1");
    expect_order("AutoDetect=nvidia\n", "gpu:4", "0 1 2 3");
    expect_order("AutoDetect=nvml\nName=gpu File=/dev/nvidia[1-2]\n", "gpu:2", "2 1");
    expect_order("AutoDetect=nvml\n", "gpu:3", "Slurm has 3 GPUs, and NVML has 4");
    expect_order("AutoDetect=full\n", "gpu:4", "order is known for");
    expect_order("AutoDetect=full\nName=gpu File=/dev/nvidia[2-3]\n", "gpu:2", "2 3");
    expect_order("NodeName=gpu02 AutoDetect=off Name=gpu File=/dev/nvidia[0-3]\nAutoDetect=nvml\n",
                 "gpu:4", "0 1 2 3");
}

static void the_file_is_read_as_slurm_reads_it(void **state)
{
    (void)state;
    expect_order("# Name=gpu File=/dev/nvidia9\r\nNodeName=gpu01 Name=gpu File=/dev/nvidia8\r\n"
                 "  nodename = gpu[02-04]\tname=GPU \\\r\n  FILE=\"/dev/nvidia[1-2]\" # two\r\n",
                 "gpu:2", "1 2");
    scratch_write("more.conf", "Name=gpu File=/dev/nvidia3");
    expect_order("Include more.conf\nName=gpu File=/dev/nvidia0\n", "gpu:2", "3 0");
    expect_order("Include lost.conf\n", "gpu:2", "lost.conf");
    expect_order("Include gres.conf\n", "gpu:2", "too many files");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(listed_files_follow_the_types_in_the_nodes_gres),
        scratch_test(autodetect_has_its_own_orders),
        scratch_test(the_file_is_read_as_slurm_reads_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
