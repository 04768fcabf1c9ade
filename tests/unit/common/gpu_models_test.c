#include "common/slurm/gpu_models.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/problem.h"
#include "tests/unit/support/testing.h"

struct card {
    const char *type;
    int64_t gib;
};

static void assert_cards(const struct card *cards, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (gpu_model_memory(cards[i].type) != cards[i].gib * 1024)
            fail_msg("%s has %lld MiB", cards[i].type, (long long)gpu_model_memory(cards[i].type));
}

static void every_type_of_the_sample_is_read(void **state)
{
    FILE *file = fopen("tests/data/gpu-types.tsv", "r");
    char line[256];
    int rows = 0;

    (void)state;
    assert_non_null(file);
    while (fgets(line, sizeof(line), file)) {
        char *size = line;
        const char *type = strsep(&size, "\t");

        if (*type == '#')
            continue;
        assert_non_null(size);
        assert_cards(&(struct card){type, strtol(size, NULL, 10)}, 1); /* "ambiguous" is 0 */
        rows++;
    }
    fclose(file);
    assert_true(rows > 50);
}

static void spelling_does_not_matter(void **state)
{
    static const struct card cards[] = {
        {"nvidia_geforce_rtx_3090", 24},
        {"NVIDIA GeForce RTX 3090 Ti", 24},
        {"3090", 24},
        {"gtx-1080-ti", 11},
        {"gtx2080ti", 11},
        {"teslak80", 12},
        {"Tesla_K40m", 12},
        {"rtxa5000", 24},
        {"ampere_a40", 48},
        {"a10_gpu", 24},
        {"l40_s", 48},
        {"titan_xp", 12},
        {"geforce_gtx_titan_x", 12},
        {"nvidia_titan_v", 12},
        {"nvidia_h200_nvl", 141},
        {"nvidia_rtx_6000_ada_generation", 48},
        {"rtx_4000_sff_ada", 20},
        {"h200_sxm5", 141},
        {"nvidia_rtx_pro_6000_blackwell_server_edition", 96},
        {"amd_instinct_mi210", 64},
        {"nvidia_rtx_pro_6000_blackwell_max-q_workstation_edition", 96},
        {"MI300X_OAM", 192},
    };

    (void)state;
    assert_cards(cards, COUNT_OF(cards));
}

static void the_name_may_say_which_size(void **state)
{
    static const struct card cards[] = {
        {"a100_80g", 80},
        {"a100-80", 80},
        {"a10080gb", 80},
        {"a100_sxm_40gb", 40},
        {"a100-sxm4-40", 40},
        {"a100_80GiB", 80},
        {"a100_80gb_ib", 80},
        {"v100_32", 32},
        {"v100s", 32},
        {"v100_sxm2_16gb", 16},
        {"tesla_v100s-pcie-32gb", 32},
        {"p100_12gb", 12},
        {"h100_nvl", 94},
        {"h100_pcie", 80},
        {"nvidia_h100_80gb_hbm3", 80},
        {"h100_64gb", 64},
        {"gh200_96gb", 96},
        {"gh200_144g_hbm3e", 144},
        {"rtx3060_12g", 12},
        {"gtx1060_6gb", 6},
        {"rtx4090_laptop_16gb", 16},
    };

    (void)state;
    assert_cards(cards, COUNT_OF(cards));
}

static void a_mig_slice_has_its_own_size(void **state)
{
    static const struct card cards[] = {
        {"1g.10gb+me", 10}, {"a100_80gb_1g.10gb_me", 10}, {"A100-SXM4-40GB-3G.20GB", 20},
        {"mig_1g_5gb", 5},  {"1c.3g.20gb", 20},           {"7g.80gb", 80},
        {"a30_1g6gb", 6},   {"a100_mig_20gb", 20},        {"a100_80gb_mig", 0},
        {"a30_mig", 0},     {"a100_80gb_3g", 0},          {"a30_1g", 0},
    };

    (void)state;
    assert_cards(cards, COUNT_OF(cards));
}

static void near_names_are_told_apart(void **state)
{
    static const struct card cards[] = {
        {"a10", 24},
        {"a100", 0},
        {"a1000", 8},
        {"a40", 48},
        {"a400", 4},
        {"a4000", 16},
        {"l4", 24},
        {"l40", 48},
        {"t4", 16},
        {"t400", 0},
        {"p4", 8},
        {"p40", 24},
        {"p4000", 8},
        {"quadro_rtx_5000", 16},
        {"rtx5000_ada", 32},
        {"rtx_pro_5000", 0},
        {"rtx_pro_5000_48gb", 48},
        {"rtx6000", 0},
        {"nvidia_rtx_6000", 0},
        {"Quadro RTX 6000", 24},
        {"rtx6000_turing", 24},
        {"rtx6000_24gb", 24},
        {"rtx6000_48gb", 48},
        {"rtx6000_blackwell", 96},
        {"rtx2080", 8},
        {"rtx2080ti", 11},
        {"rtx4070ti", 12},
        {"rtx4070ti_super", 16},
        {"h200", 141},
        {"gh200", 0},
        {"gb200", 0},
    };

    (void)state;
    assert_cards(cards, COUNT_OF(cards));
}

static void nothing_is_guessed(void **state)
{
    static const char *const types[] = {
        "",
        "gpu",
        "titan",
        "volta",
        "4000",
        "6000",
        "80",
        "rtx3060",
        "rtx3080",
        "gtx1060",
        "rtx4060ti",
        "v100_sxm2",
        "h100_sxm5",
        "a100_pcie",
        "a100_4",
        "a100_40gb_80gb",
        "a1008",
        "a3000",
        "t40",
        "gh200_120gb",
        "gh200_480gb",
        "rtx4090_laptop",
        "rtx4000_sff",
        "rtx6000_ampere",
        "rtx5000_blackwell",
        "a40-8q",
        "mystery_24gb",
        "a40_99999999999999gb",
    };
    char endless[1000] = "";

    (void)state;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_cards(&(struct card){types[i], 0}, 1);
    memset(endless, '1', sizeof(endless) - 1);
    assert_int_equal(gpu_model_memory(endless), 0);
    assert_int_equal(gpu_model_memory(NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_of_the_sample_is_read),
        cmocka_unit_test(spelling_does_not_matter),
        cmocka_unit_test(the_name_may_say_which_size),
        cmocka_unit_test(a_mig_slice_has_its_own_size),
        cmocka_unit_test(near_names_are_told_apart),
        cmocka_unit_test(nothing_is_guessed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
