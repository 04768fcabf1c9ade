#include "common/slurm/tres.h"
#include "tests/unit/support/fixture.h"

/* "name/type/count" for each entry. */
static const char *read_all(const char *list)
{
    struct slice rest = slice_of(list);
    struct tres entry;
    const char *seen = "";

    while (tres_next(&rest, &entry))
        seen = arena_join(
            &fixture.arena, seen,
            arena_printf(&fixture.arena, "%s/%s/%lld", arena_slice(&fixture.arena, entry.name),
                         arena_slice(&fixture.arena, entry.type), (long long)entry.count));
    return seen;
}

static void every_spelling_is_read(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {NULL, ""},
        {",;,", ""},
        {"gpu", "gpu//1"},
        {"gres:gpu:a100", "gpu/a100/1"},
        {"gres/gpu:a100:2", "gpu/a100/2"},
        {"cpu=2,gres/gpu=1", "cpu//2,gpu//1"},
        {"gres/gpu:1g.10gb=3;gres:gpu:1080ti", "gpu/1g.10gb/3,gpu/1080ti/1"},
        {"gres:gpu:2080:2", "gpu/2080/2"},
        {"gres:gpu:0", "gpu//0"},
        {"gpu: 4,gpu:+4,gpu:0004", "gpu//4,gpu//4,gpu//4"},
        {"gpu:1k,gpu:1KB,gpu:1MiB", "gpu//1024,gpu//1000,gpu//1048576"},
        {"gpu:9p,gpu:18446744073709551617,gpu:-1",
         "gpu//2000000000,gpu//2000000000,gpu//2000000000"},
        {"gpu:t4:4(IDX:0,2-4),gpu:a40:1(S:0-1),shard:8", "gpu/t4/4,gpu/a40/1,shard//8"},
        {"gpu:t4:no_consume:2,gpu:no_consume:2", "gpu/t4/2,gpu//2"},
        {"a(1,gpu:3", "a//1,gpu//3"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(read_all(CASES[i][0]), CASES[i][1]);
}

static void the_value_for_gpus_is_the_largest(void **state)
{
    (void)state;
    assert_int_equal(tres_gpu_value("gres:gpu:a:100,gres/gpu:4096,gres:fpga:9999"), 4096);
    assert_int_equal(tres_gpu_value("gres:fpga:2"), UNSET);
    assert_int_equal(tres_gpu_value(NULL), UNSET);
}

static void retyping_keeps_the_spelling_and_the_other_entries(void **state)
{
    (void)state;
    struct arena *arena = &fixture.arena;

    assert_string_equal(tres_retype("gres:gpu,gres:fpga:2", "", "t4", arena),
                        "gres:gpu:t4:1,gres:fpga:2");
    assert_string_equal(tres_retype("cpu=2,gres/gpu=1", "", "t4", arena), "cpu=2,gres/gpu:t4=1");
    assert_string_equal(tres_retype("gpu:t4:2,gpu:a40:1", "t4", "", arena), "gpu:2,gpu:a40:1");
    assert_null(tres_retype(NULL, "", "t4", arena));
}

static void stripping_takes_gpus_and_their_shares(void **state)
{
    (void)state;
    assert_string_equal(tres_without_gpus("cpu=2,gres/gpu=1,gres/mps=50,gpuish:1", &fixture.arena),
                        "cpu=2,gpuish:1");
    assert_null(tres_without_gpus("gres:gpu:t4:1,gres:shard:2", &fixture.arena));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(every_spelling_is_read),
        fixture_test(the_value_for_gpus_is_the_largest),
        fixture_test(retyping_keeps_the_spelling_and_the_other_entries),
        fixture_test(stripping_takes_gpus_and_their_shares),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
