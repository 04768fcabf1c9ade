#include "common/slurm/gpu_use.h"

#include <stdio.h>
#include <string.h>

#include "tests/unit/support/testing.h"

#define HEAD "{\"conduct_gpu_use\":{\"version\":1,\"time\":1000,\"until\":1600,\"cards\":["

/* Version 1, as nodes write it. Later releases must go on reading this. */
static const char SAMPLE[] = HEAD "{\"use\":97,\"memory\":6144,\"size\":81920},"
                                  "{\"use\":0,\"memory\":0,\"size\":81920,\"idle\":400},{},"
                                  "{\"memory\":5}]}}";

static void assert_card(struct gpu_card_use card, struct gpu_card_use expected)
{
    assert_memory_equal(&card, &expected, sizeof card);
}

static void a_sample_is_read_and_written_back(void **state)
{
    struct gpu_use sample;
    char text[GPU_USE_TEXT_MAX];

    (void)state;
    assert_true(gpu_use_read(SAMPLE, &sample));
    assert_int_equal(sample.count, 4);
    assert_card(sample.cards[0], (struct gpu_card_use){97, 6144, 81920, -1});
    assert_card(sample.cards[1], (struct gpu_card_use){0, 0, 81920, 400});
    assert_card(sample.cards[2], GPU_CARD_UNKNOWN);
    assert_card(sample.cards[3], (struct gpu_card_use){-1, 5, -1, -1});
    gpu_use_write(&sample, text);
    assert_string_equal(text, SAMPLE);
}

static void the_largest_sample_fits(void **state)
{
    struct gpu_use sample = {.time = 99999999999, .until = 99999999999, .count = GPU_USE_CARDS_MAX};
    char text[GPU_USE_TEXT_MAX + 8];

    (void)state;
    for (size_t i = 0; i < sample.count; i++)
        sample.cards[i] = (struct gpu_card_use){100, 999999999, 999999999, 99999999999};
    gpu_use_write(&sample, text);
    assert_true(strlen(text) < GPU_USE_TEXT_MAX);
    assert_true(gpu_use_read(text, &sample));
    assert_int_equal(sample.count, GPU_USE_CARDS_MAX);
    stpcpy(strchr(text, ']'), ",{}]}}");
    assert_false(gpu_use_read(text, &sample));
}

static void anything_else_is_a_stale_sample(void **state)
{
    static const char *const others[] = {
        NULL,
        "rack 4",
        HEAD "{\"use\":101}]}}",
        HEAD "{\"use\":-1}]}}",
        HEAD "{\"memory\":99999999999999999999999}]}}",
        HEAD "{}{}]}}",
        HEAD "{}]},\"rack\":4}",
        "{\"conduct_gpu_use\":{\"version\":12,\"time\":1000,\"until\":1600,\"cards\":[]}}",
    };
    struct gpu_use sample;
    char cut[sizeof SAMPLE];

    (void)state;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        assert_false(gpu_use_read(others[i], &sample));
        assert_true(gpu_use_is_stale(&sample, 1000));
        assert_int_equal(sample.count, 0);
    }
    for (int length = 0; SAMPLE[length]; length++) {
        snprintf(cut, sizeof cut, "%.*s", length, SAMPLE);
        assert_false(gpu_use_read(cut, &sample));
    }
}

static void only_our_own_text_may_be_replaced(void **state)
{
    (void)state;
    assert_true(gpu_use_may_replace(NULL));
    assert_true(gpu_use_may_replace(""));
    assert_true(gpu_use_may_replace(SAMPLE));
    assert_true(gpu_use_may_replace("{\"conduct_gpu_use\":{\"version\":2}}"));
    assert_false(gpu_use_may_replace("{\"rack\":4}"));
    assert_false(gpu_use_may_replace(HEAD "{}]},\"rack\":{\"row\":4}}"));
    assert_false(gpu_use_may_replace(HEAD));
}

static void a_job_gets_only_what_was_seen_in_its_time(void **state)
{
    struct gpu_use sample;

    (void)state;
    gpu_use_read(SAMPLE, &sample);
    assert_int_equal(gpu_use_of_card(&sample, 1, 100, 1599).idle_since, 400);
    assert_int_equal(gpu_use_of_card(&sample, 1, 700, 1000).idle_since, 700);
    assert_int_equal(gpu_use_of_card(&sample, 0, 700, 1000).idle_since, GPU_USE_UNKNOWN);
    assert_card(gpu_use_of_card(&sample, 1, 1000, 1000), GPU_CARD_UNKNOWN);
    assert_card(gpu_use_of_card(&sample, 1, 100, 1600), GPU_CARD_UNKNOWN);
    assert_card(gpu_use_of_card(&sample, 1, 100, 900), GPU_CARD_UNKNOWN);
    assert_card(gpu_use_of_card(&sample, 4, 100, 1000), GPU_CARD_UNKNOWN);
}

static void cards_are_found_in_slurms_details(void **state)
{
    (void)state;
    assert_int_equal(gpu_use_cards_in("gpu:a100:2(IDX:0,3),gpu:t4:2(IDX:4-5)"), 0x39);
    assert_int_equal(gpu_use_cards_in("gpu(IDX:1)"), 2);
    assert_int_equal(gpu_use_cards_in("gpu:(null):1(IDX:1)"), 2);
    assert_int_equal(gpu_use_cards_in("gpu:0(IDX:N/A),shard:2(2/4,0/4),fpga:1(IDX:0)"), 0);
    assert_int_equal(gpu_use_cards_in("gpu:9(IDX:63-1999999999)"), UINT64_C(1) << 63);
    assert_int_equal(gpu_use_cards_in(NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_is_read_and_written_back),
        cmocka_unit_test(the_largest_sample_fits),
        cmocka_unit_test(anything_else_is_a_stale_sample),
        cmocka_unit_test(only_our_own_text_may_be_replaced),
        cmocka_unit_test(a_job_gets_only_what_was_seen_in_its_time),
        cmocka_unit_test(cards_are_found_in_slurms_details),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
