#include "job_submit/tags/tags.h"

#include "common/text.h"
#include "job_submit/tags/spelling.h"
#include "job_submit/tags/tag_syntax.h"
#include "tests/unit/support/testing.h"

/* `expected` has each value in angle brackets. */
static void assert_values(const char *comment, const char *key, const char *expected)
{
    struct text found = {0};
    const char *cursor = comment;
    struct slice value;

    while (tag_next(comment, &cursor, key, &value))
        text_printf(&found, "<%.*s>", (int)value.length, value.start);
    assert_string_equal(text_string(&found), expected);
    text_free(&found);
}

static void a_tag_is_found_however_it_is_typed(void **state)
{
    static const char *const comments[] = {
        "gpumem=20G",
        "GpuMem=20G",
        "gpumem = 20G",
        "run 3: gpumem=20G.",
        "a,gpumem=20G,b",
        "a;gpumem=20G;b",
        "(gpumem=20G)",
        "[gpumem=20G]!",
        "gpumem=\"20G\"",
        "gpumem='20G', yes",
        "\"gpumem=20G\"",
        "a\ngpumem=20G\r\nb",
        "--gpumem=20G",
        "\u201cgpumem=20G\u201d",
        "gpumem=\u201c20G\u201d",
        "a\u00a0gpumem=20G",
        "gpumem gpumem=20G",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(comments); i++)
        assert_values(comments[i], "gpumem", "<20G>");
}

static void prose_holds_no_tag(void **state)
{
    static const char *const comments[] = {
        NULL,
        "",
        "no debug here",
        "repurpose=debug",
        "my_purpose=debug",
        "2purpose=debug",
        "\u00e9purpose=debug",
        "purpose: debug the loader",
        "purpose",
        "debugger",
        "the exception proves the rule",
        "exceptions=none",
        "benchmark of the debug build",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(comments); i++) {
        assert_values(comments[i], "purpose", "");
        assert_values(comments[i], "exception", "");
        assert_null(tags_purpose(comments[i], NULL));
    }
}

static void a_number_keeps_its_unit_but_no_other_word(void **state)
{
    (void)state;
    assert_values("gpumem=20 GB", "gpumem", "<20 GB>");
    assert_values("gpumem=\"1.5 gib\" or so", "gpumem", "<1.5 gib>");
    assert_values("(gpumem=20 G).", "gpumem", "<20 G>");
    assert_values("gpumem=20 good runs", "gpumem", "<20>");
    assert_values("gpumem=20. G is next", "gpumem", "<20>");
    assert_values("gpumem=20G GB", "gpumem", "<20G>");
}

static void every_tag_of_a_key_is_found(void **state)
{
    (void)state;
    assert_values("gpumem=1G purpose=debug gpumem=2G,gpumem=3G", "gpumem", "<1G><2G><3G>");
    assert_values("gpumem= gpumem=2G gpumem=", "gpumem", "<><2G><>");
    assert_values("gpumem= purpose=debug", "gpumem", "<>");
}

static void a_reason_runs_to_the_end_without_its_quotes(void **state)
{
    static const char *const cases[][2] = {
        {"Exception = due Friday, sorry; thanks! \n", "<due Friday, sorry; thanks!>"},
        {"exception=\" due Friday \"", "<due Friday>"},
        {"exception='it's due'", "<it's due>"},
        {"exception=\u201cdue\u201d", "<due>"},
        {"exception=\"A\" or \"B\"", "<\"A\" or \"B\">"},
        {"exception=\"", "<\">"},
        {"exception=", "<>"},
        {"exception= ' ' ", "<>"},
        {"exception=a exception=b", "<a exception=b>"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_values(cases[i][0], "exception", cases[i][1]);
}

static void the_purpose_is_a_tag_or_the_whole_comment_and_debug_wins(void **state)
{
    static const char *const cases[][2] = {
        {"debug", "debug"},
        {" Benchmark.\n", "benchmark"},
        {"third try, PURPOSE=Benchmark", "benchmark"},
        {"purpose=benchmark purpose=debug", "debug"},
        {"purpose=debug purpose=benchmark", "debug"},
        {"exception=in a hurry purpose=debug", "debug"},
        {"purpose= purpose=debug", "debug"},
        {"benchmark exception=due on Friday", "benchmark"},
        {"Debug, exception=only on CUDA", "debug"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(tags_purpose(cases[i][0], NULL), cases[i][1]);
    assert_null(tags_purpose("purpose=debugger", NULL));
    assert_null(tags_purpose("exception=benchmark", NULL));
}

/* `expected` is all that was understood, and after a '?' the spelling that is offered. */
static void assert_understood(const char *comment, const char *kept, const char *expected)
{
    struct arena arena = {0};
    struct text found = {0};
    const struct slice reason = tags_value(comment, kept, "exception");
    const char *purpose = tags_purpose(comment, kept);
    const char *meant = tags_meant(comment, kept, &arena);

    text_printf(&found, "%s:", comment ? comment : "");
    if (tags_gpu_memory(comment, kept) > 0)
        text_printf(&found, " %dG", (int)(tags_gpu_memory(comment, kept) / 1024));
    if (purpose)
        text_printf(&found, " %s", purpose);
    if (reason.start)
        text_printf(&found, " <%.*s>", (int)reason.length, reason.start);
    if (meant)
        text_printf(&found, " ?%s", meant);
    assert_string_equal(text_string(&found), arena_printf(&arena, "%s:%s%s", comment ? comment : "",
                                                          *expected ? " " : "", expected));
    text_free(&found);
    arena_free(&arena);
}

static void assert_all_understood(const char *comments, const char *expected)
{
    struct arena arena = {0};
    struct slice rest = slice_of(comments);

    for (struct slice comment; slice_next(&rest, "|", &comment);)
        assert_understood(arena_slice(&arena, comment), NULL, expected);
    arena_free(&arena);
}

static void a_clear_near_miss_counts(void **state)
{
    (void)state;
    assert_all_understood("gpu_mem=40G|gpu-mem=40G|--gpu-mem=40GB|gpumem:40G|gpumem: 40 GB|"
                          "gpumem 40G|gpumem40G|GPU memory: 40G|gpu mem = 40G|vram=40G|VRAM 40GB|"
                          "40GB VRAM|vram>=40G|gpumem==40G|gpumen=40G|gupmem=40G|min_gpu_mem=40G|"
                          "run 3, gpu_mem=40G, again|resnet gpumem: 40G|vram=8G gpu_ram=40G|"
                          "\"gpu_mem=40G\"|(vram=40G)|mem\u00f3ria_gpu=40G",
                          "40G");
    assert_all_understood(
        "purpose=benchmarks|purpose=benchmarking|purpose=bench|purpose:benchmark|"
        "Purpose: Benchmark|purpose benchmark|porpose=benchmark|purpose=benchamrk|"
        "prop\u00f3sito=benchmark|#benchmark|take 2 purpose:benchmark|"
        "purpose==benchmark",
        "benchmark");
    assert_all_understood("purpose=debugging|purpose=dbg|purpose: debug|purposes=debug", "debug");
    assert_all_understood("benchmark gpumem=40G|gpumem=40G, benchmark|benchmarking; vram 40G|"
                          "benchmark 40G vram",
                          "40G benchmark");
    assert_all_understood("exeption=due|excepci\u00f3n=due|exce\u00e7\u00e3o=due", "<due>");
    assert_understood("exception=due gpu_mem=40G", NULL, "40G <due gpu_mem=40G>");
    assert_understood("exception=my GPU memory: 40G", NULL, "<my GPU memory: 40G>");
}

static void an_unclear_one_gets_its_spelling(void **state)
{
    (void)state;
    assert_all_understood("gpu_mem=40|vram: 40|gpu_mem_gb=40|run 3 vram=40gigs", "?gpumem=40G");
    assert_all_understood("gpu_mem=40000", "?gpumem=40000M");
    assert_all_understood("purpose=timing|purpose=benchmark_v2|benchmarks|benchmrk|benchmark=true",
                          "?purpose=benchmark");
    assert_all_understood("benchmark gpumem=40G third try", "40G ?purpose=benchmark");
    assert_all_understood("exception: paper deadline|exception", "?exception=...");
}

static void what_is_meant_for_others_is_left_alone(void **state)
{
    (void)state;
    assert_all_understood(
        "rule_benchmark|rule_debug_wildcards_a|rule_x_wildcards_vram=40G|benchmark_plots|debugging|"
        "{\"gpu_mem\": \"40G\", \"purpose\": \"benchmark\"}|{gpu_mem:40G}|[{\"a\":\"x vram=40G\"}]|"
        "peak GPU memory: 40G last time|needs more vram|cpumem=40G|gpunum=2|mem=40G|peak_vram=38G|"
        "gpu_memory_utilization=0.9|vram=0.9|vram=90%|gpu_mem=high|purpose=training|mode=debug|"
        "Purpose: benchmark of the new kernel|lr=3 benchmark=True|debug=false|debug benchmark|"
        "benchmark results for the paper|rerun after Exception: out of memory|exceptions=3|"
        "exception handling|40G|gpu 2|timing|nf-core/rnaseq (BENCHMARK)",
        "");
}

static void a_placeholder_is_no_reason(void **state)
{
    (void)state;
    assert_all_understood(
        "exception=<reason>|exception=\"<motivo>\"|exception=REASON|exception=...|"
        "exception=[your reason]|exception=<raz\u00e3o>|exception=<>",
        "<>");
    assert_all_understood("exception=<reason> gpumem=40G", "40G <>");
    assert_all_understood("exception=<deadline>", "<<deadline>>");
    assert_all_understood("exception=no time left", "<no time left>");
    assert_all_understood("exception=reason=due", "<reason=due>");
}

static void the_comment_wins_over_kept_tags_and_none_takes_one_off(void **state)
{
    const char *kept = "gpumem=40G purpose=benchmark exception=due";

    (void)state;
    assert_understood(NULL, kept, "40G benchmark <due>");
    assert_understood("vram=8G debug", kept, "8G debug <due>");
    assert_understood("gpumem=none", kept, "benchmark <due>");
    assert_understood("purpose=none exception=none", kept, "40G");
    assert_null(tags_value("gpumem=none", kept, "gpumem").start);
    assert_true(slice_is(tags_value("a=1", "a=2 b=3", "b"), "3"));
}

static void tags_outlast_any_number_of_comments(void **state)
{
    struct arena arena = {0};
    const char *kept =
        tags_keep("a try, project=x exception=needs gpumem=40G", "bench vram 9G", &arena);

    (void)state;
    assert_string_equal(kept,
                        "gpumem=40G, purpose=benchmark, project=x, exception=needs gpumem=40G");
    kept = tags_keep("gpumem=none project=y", kept, &arena);
    assert_understood(NULL, kept, "benchmark <needs gpumem=40G>");
    assert_true(slice_is(tags_value(NULL, kept, "project"), "y"));
    for (int i = 0; i < 500; i++)
        kept = tags_keep(arena_printf(&arena, "key%d=value", i), kept, &arena);
    assert_understood(NULL, kept, "benchmark <needs gpumem=40G>");
    assert_in_range(strlen(kept), 1, 1100);
    assert_null(tags_keep("just prose", NULL, &arena));
    arena_free(&arena);
}

static void a_name_may_deny_its_word(void **state)
{
    struct arena arena = {0};
    struct slice denying =
        slice_of("no-debug|NO_DEBUG|non-debug run|without_debug|sem-debug|nodebug|"
                 "train,debug=false|lr3_debug=0|debug=0_lr=3|debug:off|debug_False|"
                 "a-debug-off|debug=None|debugger");
    struct slice affirming =
        slice_of("debug|Debug_run2|debug_0|debug=1|debug=True|debug=01|mono-debug|"
                 "debug_no_aug|debug_off_policy|aug=no_debug|no-debug.debug");

    (void)state;
    for (struct slice name; slice_next(&denying, "|", &name);)
        assert_false(spelling_affirms(arena_slice(&arena, name), "debug"));
    for (struct slice name; slice_next(&affirming, "|", &name);)
        assert_true(spelling_affirms(arena_slice(&arena, name), "debug"));
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tag_is_found_however_it_is_typed),
        cmocka_unit_test(prose_holds_no_tag),
        cmocka_unit_test(a_number_keeps_its_unit_but_no_other_word),
        cmocka_unit_test(every_tag_of_a_key_is_found),
        cmocka_unit_test(a_reason_runs_to_the_end_without_its_quotes),
        cmocka_unit_test(the_purpose_is_a_tag_or_the_whole_comment_and_debug_wins),
        cmocka_unit_test(a_clear_near_miss_counts),
        cmocka_unit_test(an_unclear_one_gets_its_spelling),
        cmocka_unit_test(what_is_meant_for_others_is_left_alone),
        cmocka_unit_test(a_placeholder_is_no_reason),
        cmocka_unit_test(the_comment_wins_over_kept_tags_and_none_takes_one_off),
        cmocka_unit_test(tags_outlast_any_number_of_comments),
        cmocka_unit_test(a_name_may_deny_its_word),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
