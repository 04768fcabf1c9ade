#include "job_submit/engine/message.h"
#include "tests/unit/support/fixture.h"

static const char POLICY[] =
    "return { why = 'The most is {max}, {unknown}.', waivable = true, settings = { max = 2 },"
    "check = function(job, ctx) ctx.reject('{n} is too many.', 'use {max}', { n = 3 }) end }";

static void a_refusal_has_its_rule_reason_fix_way_out_and_link(void **state)
{
    (void)state;
    fixture_policy("few", POLICY);
    fixture_load("[few]\nlink = https://wiki.example.org/few");
    fixture_submit("");
    assert_string_equal(fixture.message, "[few] 3 is too many. The most is 2, {unknown}.\n"
                                         "  Fix: use 2\n"
                                         "  Or tell the lab why: --comment=\"exception=<reason>\"\n"
                                         "  More: https://wiki.example.org/few");
    fixture_submit("comment=gpumem=20G");
    assert_contains(fixture.message, "why: end your --comment with exception=<reason>\n");
}

static void prose_is_wrapped_by_characters_and_a_fix_is_not(void **state)
{
    (void)state;
    const char *words = fixture_repeat("", " ação", 16, "");

    fixture_hooks("a", NULL, "ctx.reject(('ação '):rep(17), ('ação '):rep(30))");
    fixture_load("");
    fixture_submit("");
    assert_contains(fixture.message,
                    arena_printf(&fixture.arena, "[a]%s\n  ação\n  Fix:%s ação", words, words));
}

static void a_rewrite_is_told_only_to_a_job_that_gets_in(void **state)
{
    (void)state;
    fixture_hooks("a", "ctx.tell('Changed.') ctx.log('For admins.')", "ctx.warn('Careful.')");
    fixture_hooks("b", NULL, "if job.nice then ctx.reject('No.') end");
    fixture_load("");
    fixture_submit("");
    assert_string_equal(fixture.message, "[a] Changed.\n[a] Warning: Careful.");
    fixture_submit("nice=1");
    assert_string_equal(fixture.message, "[a] Warning: Careful.\n[b] No.");
}

static void sentences_are_translated_before_their_values_go_in(void **state)
{
    (void)state;
    fixture_policy("few", POLICY);
    scratch_write("conduct.d/messages/site.po",
                  "msgid \"{n} is too many.\"\nmsgstr \"Demais: {n}.\"\n\n"
                  "msgid \"Fix:\"\nmsgstr \"Ajuste:\"\n");
    fixture_load("");
    fixture_submit("");
    assert_contains(fixture.message, "[few] Demais: 3. The most is 2, {unknown}.\n  Ajuste: use 2");
}

static void only_a_name_in_braces_is_a_placeholder(void **state)
{
    (void)state;
    struct slice rest = slice_of("{} {a b} {{size:time}} {x");
    struct placeholder piece;

    assert_true(message_next(&rest, &piece));
    assert_true(slice_is(piece.before, "{} {a b} {"));
    assert_true(slice_is(piece.name, "size") && slice_is(piece.style, "time"));
    assert_true(message_next(&rest, &piece));
    assert_true(slice_is(piece.before, "} {x") && piece.name.length == 0);
    assert_false(message_next(&rest, &piece));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_refusal_has_its_rule_reason_fix_way_out_and_link),
        fixture_test(prose_is_wrapped_by_characters_and_a_fix_is_not),
        fixture_test(a_rewrite_is_told_only_to_a_job_that_gets_in),
        fixture_test(sentences_are_translated_before_their_values_go_in),
        fixture_test(only_a_name_in_braces_is_a_placeholder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
