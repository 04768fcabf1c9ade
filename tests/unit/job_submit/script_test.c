#include "job_submit/script/script.h"

#include <string.h>

#include "common/text.h"
#include "tests/unit/support/testing.h"

static const char *const NEEDLES[] = {"run", "GPU="};

/* As "2:<run><a> ": the line, then the words. */
static bool describe(const struct script_command *command, void *found)
{
    text_printf(found, "%s%d:", ((struct text *)found)->length ? " " : "", command->line);
    for (size_t i = 0; i < command->word_count; i++)
        text_printf(found, "<%.*s>", (int)command->words[i].length, command->words[i].start);
    return true;
}

static bool keep_first(const struct script_command *command, void *kept)
{
    *(struct script_command *)kept = *command;
    return false;
}

static bool count_command(const struct script_command *command, void *count)
{
    (void)command;
    ++*(size_t *)count;
    return true;
}

static void assert_commands(const char *script, const char *expected)
{
    struct text found = {0};

    script_each_command(slice_of(script), NEEDLES, COUNT_OF(NEEDLES), describe, &found);
    assert_string_equal(text_string(&found), expected);
    text_free(&found);
}

static void repeat(struct text *script, const char *piece, size_t times)
{
    for (size_t i = 0; i < times; i++)
        text_add(script, piece);
}

static void separators_end_commands(void **state)
{
    (void)state;
    assert_commands(NULL, "");
    assert_commands("echo nothing\n", "");
    assert_commands("a\n\n  run  x\ty\nGPU=0 run", "3:<run><x><y> 4:<GPU=0><run>");
    assert_commands("run a;run b&&run c|(run d)&", "1:<run><a> 1:<run><b> 1:<run><c> 1:<run><d>");
    assert_commands("case $x in a) run;; esac", "1:<run>");
}

static void a_backslash_joins_lines(void **state)
{
    (void)state;
    assert_commands("a \\\n run\\\nb\nrun", "1:<a><run><b> 4:<run>");
    assert_commands("a \\\r\n run\r\nrun b\r\n", "1:<a><run> 3:<run><b>");
    assert_commands("a \\\\\nrun \\", "2:<run><\\>");
}

static void comments_hold_no_commands(void **state)
{
    (void)state;
    assert_commands("#!/bin/run\n# it's run \\\nrun # run\na;#run", "3:<run>");
    assert_commands("a $# ${#x} ${x##*/} b#c \\# '#'; run", "1:<run>");
}

static void quotes_and_substitutions_stay_in_their_word(void **state)
{
    static const char *const words[] = {
        "'a; b\\'",       "\"a \\\" ; 'b\"",
        "$'a \\' b'",     "a\\ b\\;",
        "X=$(cmd a b)",   "`a; b`",
        "${x:-a b}",      "\"${x:-\"a b\"}\"",
        "\"${x:-it's}\"", "\"$(a \")\" 'b\"')\"",
        "$(a $(b) (c))",  "$(( (1 << 2) + 16#f ))",
        "$[1 << 2]",      "\"a$\"",
        "\"$'\"",         "2>&1",
        "&>log",          "<&-",
        ">|log",          "<<<word",
        "'<<a'",
    };
    struct text script = {0};
    struct text expected = {0};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        text_printf(&script, "run %s z\nrun", words[i]);
        text_printf(&expected, "1:<run><%s><z> 2:<run>", words[i]);
        assert_commands(text_string(&script), text_string(&expected));
        text_free(&script);
        text_free(&expected);
    }
}

static void lines_inside_words_are_counted(void **state)
{
    (void)state;
    assert_commands("a 'b\nc' \"d\ne\"\nrun", "4:<run>");
    assert_commands("x=$(a # it's )\n)\nrun", "3:<run>");
}

static void here_documents_hold_no_commands(void **state)
{
    static const char *const scripts[] = {
        "cat <<EOF\nrun it's\n EOF\nEOF\nrun",
        "cat <<-'EOF' >x\n\trun\nEOFS\n\tEOF\nrun",
        "cat<< \"E F\";a\nrun\nE\nE F\nrun",
        "cat <<\\EOF|a\n\tEOF\nrun\nEOF\nrun",
        "cat <<EOF # a\r\nrun\r\n\r\nEOF\r\nrun\r\n",
        "cat <<A <<B\nA\nrun\nB\nrun",
        "cat <<''\nrun\nrun\n\nrun",
        "x=\"$(cat <<EOF\nit's \")\nEOF\n)\"\nrun",
        "(( x = (1) << 2 ))\ncat <<EOF\nrun\nEOF\nrun",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        assert_commands(scripts[i], "5:<run>");
    assert_commands("run <<EOF a\nrun", "1:<run><<<EOF><a>");
}

static void what_is_never_closed_takes_the_rest(void **state)
{
    (void)state;
    assert_commands("run\necho 'a\nrun", "1:<run> 2:<echo><'a\nrun>");
    assert_commands("a \"$(${`\nrun", "1:<a><\"$(${`\nrun>");
    assert_commands("#!/usr/bin/python3\n'''It's a run.'''\nprint(1)",
                    "2:<'''It's><a><run.'''\nprint(1)>");
}

static void a_long_command_keeps_its_text_and_the_visitor_can_stop(void **state)
{
    struct text script = {0};
    struct script_command command = {0};

    (void)state;
    repeat(&script, "a ", 100);
    text_add(&script, "run  # why\nrun");
    script_each_command(slice_of(text_string(&script)), NEEDLES, 1, keep_first, &command);
    assert_int_equal(command.word_count, SCRIPT_MOST_WORDS);
    assert_ptr_equal(command.text.start, script.data);
    assert_int_equal(command.text.length, 203);
    text_free(&script);
}

static void needles_are_found_at_any_distance(void **state)
{
    struct text script = {0};
    size_t count = 0;

    (void)state;
    for (size_t gap = 4085; gap < 4105; gap++) {
        text_add(&script, "run;a");
        repeat(&script, ";", gap);
    }
    script_each_command(slice_of(text_string(&script)), NEEDLES, 2, count_command, &count);
    assert_int_equal(count, 20);
    text_free(&script);
}

static void there_may_be_many_needles(void **state)
{
    const char *needles[SCRIPT_MOST_NEEDLES];
    size_t count = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(needles); i++)
        needles[i] = i == SCRIPT_MOST_NEEDLES - 1 ? "run" : "a;b";
    script_each_command(slice_of("a;b;run;c"), needles, COUNT_OF(needles), count_command, &count);
    assert_int_equal(count, 1);
}

static void endless_nesting_does_not_exhaust_the_stack(void **state)
{
    static const char *const pieces[] = {"$(", "\"${", "$((", "<<a "};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        struct text script = {0};
        size_t count = 0;

        text_add(&script, "run ");
        repeat(&script, pieces[i], 100000);
        script_each_command(slice_of(text_string(&script)), NEEDLES, 1, count_command, &count);
        assert_int_equal(count, 1);
        text_free(&script);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separators_end_commands),
        cmocka_unit_test(a_backslash_joins_lines),
        cmocka_unit_test(comments_hold_no_commands),
        cmocka_unit_test(quotes_and_substitutions_stay_in_their_word),
        cmocka_unit_test(lines_inside_words_are_counted),
        cmocka_unit_test(here_documents_hold_no_commands),
        cmocka_unit_test(what_is_never_closed_takes_the_rest),
        cmocka_unit_test(a_long_command_keeps_its_text_and_the_visitor_can_stop),
        cmocka_unit_test(needles_are_found_at_any_distance),
        cmocka_unit_test(there_may_be_many_needles),
        cmocka_unit_test(endless_nesting_does_not_exhaust_the_stack),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
