/* What a site's own rules need: conduct.lines, ctx.submitted, ctx.before and job.argv. */
#include "job_submit/engine/admin_comment.h"
#include "job_submit/engine/rulebook_stamp.h"
#include "tests/unit/support/fixture.h"
#include "tests/unit/support/lua_jumps.h"

static void load_reader(const char *name)
{
    fixture_policy("a", arena_printf(&fixture.arena,
                                     "local lines = conduct.lines('%s') return { check = "
                                     "function(_, ctx) ctx.warn(table.concat(lines, '|')) end }",
                                     name));
    fixture_load("");
}

static void assert_warns(const char *words)
{
    fixture_submit("");
    assert_string_equal(slice_of(fixture_finding(OUTCOME_WARNED)).start, words);
}

static void a_list_reads_the_same_however_it_was_saved(void **state)
{
    static const char *const FORMS[] = {"ana\nbo c\n", "ana\nbo c", "ana\rbo c\r",
                                        "\357\273\277ana\r\nbo c\r\n",
                                        "\n\t\n  ana \t\n \n\tbo c\n\n"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        scratch_write("conduct.d/list.txt", FORMS[i]);
        load_reader("list.txt");
        assert_string_equal(fixture.problems, "");
        assert_warns("ana|bo c");
    }
}

static void a_list_that_cannot_be_read_is_named_with_the_cause(void **state)
{
    static const char *const CASES[][2] = {
        {"gone", "conduct.d/gone: No such file"},
        {"latin", "conduct.d/latin is not UTF-8"},
        {"../conduct.conf", "is none"},
        {"..", "is none"},
        {"a.lua", "is none"},
        {"latin\\0", "is none"},
        {"", "is none"},
    };

    (void)state;
    scratch_write("conduct.d/latin", "jos\xE9\n");
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        load_reader(CASES[i][0]);
        assert_contains(fixture.problems, CASES[i][1]);
        assert_contains(fixture.problems, "a is NOT enforced");
    }
    fixture_hooks("a", NULL, "conduct.lines('latin')");
    fixture_load("");
    fixture_submit("");
    assert_contains(fixture_finding(OUTCOME_FAILED), "only while a policy loads");
}

static void a_list_reloads_its_policy_and_keeps_its_last_good_version(void **state)
{
    const char *conf = arena_string(&fixture.arena, scratch_path("conduct.conf"));
    const char *folder = arena_string(&fixture.arena, scratch_path("conduct.d"));
    struct sources stored = {0};

    (void)state;
    scratch_write("conduct.d/list", "ana");
    load_reader("list");
    assert_int_equal(sources_save(&fixture.rulebook->sources, folder, scratch_path("."), NULL), 0);

    const uint64_t stamp = rulebook_stamp(conf, folder);
    scratch_write("conduct.d/list", "jos\xE9");
    assert_int_not_equal(rulebook_stamp(conf, folder), stamp);

    rulebook_destroy(fixture.rulebook);
    assert_int_equal(sources_load(&stored, scratch_path("."), conf, NULL), 0);
    fixture.rulebook = rulebook_resume(conf, NULL, &stored, NULL);
    sources_free(&stored);
    assert_warns("ana");
    fixture_load("");
    assert_contains(fixture.problems, "a keeps its last good version");
    assert_warns("ana");
}

static void the_other_states_of_a_job_have_their_own_fields_and_facts(void **state)
{
    (void)state;
    fixture_hooks("a", "job.gpus = 0 job.name = 'new' job.env.HOME = '/new'",
                  "local function show(it) return not it and 'nil' or "
                  "it.name .. ' ' .. it.gpus .. ' ' .. it.env.HOME end "
                  "ctx.log(show(job) .. ', ' .. show(ctx.submitted) .. ', ' .. show(ctx.before))");
    fixture_load("");
    fixture_submit("name=sent tres_per_job=gres:gpu:2");
    assert_string_equal(fixture_finding(OUTCOME_LOGGED), "new 0 /new, sent 2 /home/ana, nil");
    fixture_edit("name=old tres_per_job=gres:gpu:2", "name=sent tres_per_job=gres:gpu:1");
    assert_string_equal(fixture_finding(OUTCOME_LOGGED),
                        "new 1 /home/ana, sent 1 /home/ana, old 2 /home/ana");
}

static void what_cannot_be_written_is_an_error_that_says_so(void **state)
{
    static const char *const CASES[][2] = {
        {"ctx.submitted.name = 'x'", "are read-only"},
        {"ctx.before.gpus = 0", "are read-only"},
        {"ctx.submitted.env.A = 'x'", "only job.env can be changed"},
        {"job.argv = {}", "job.argv is read-only"},
        {"job.contiguous = true", "job.contiguous is read-only"},
        {"job.sharing = 'all'", "job.sharing must be one of oversubscribe,user,mcs"},
        {"job.mail_type = { 'END', 'ALL' }", "job.mail_type takes a list of these: BEGIN,"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        fixture_hooks("a", CASES[i][0], NULL);
        fixture_load("");
        fixture_edit("", "name=x");
        assert_contains(fixture_finding(OUTCOME_FAILED), CASES[i][1]);
    }
}

static void the_arguments_are_slurms_or_else_those_of_the_command_line(void **state)
{
    static const char *const ARGV[] = {"/job.sh", "two words", ""};
    struct request job = fixture_job("");

    (void)state;
    fixture_hooks("a", NULL, "ctx.warn('<' .. table.concat(job.argv, '|') .. '>')");
    fixture_load("");
    assert_warns("<>");
    job.argv = ARGV;
    job.argc = COUNT_OF(ARGV);
    fixture_judge(job);
    assert_string_equal(fixture_finding(OUTCOME_WARNED), "</job.sh|two words|>");
    fixture_submit("batch=0 script=none command_line='srun -n 2 python -u a.py' program=python");
    assert_string_equal(fixture_finding(OUTCOME_WARNED), "<python|-u|a.py>");
}

static void the_sites_part_of_admin_comment_is_kept_apart_from_ours(void **state)
{
    (void)state;
    assert_null(admin_comment_of_site("conduct{a: b=c}", &fixture.arena));
    assert_string_equal(admin_comment_of_site("x conduct{a: b=c} y", &fixture.arena), "x y");
    assert_string_equal(admin_comment_without_opening("conduct{conduct{a}", &fixture.arena),
                        "conduct(conduct(a}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(a_list_reads_the_same_however_it_was_saved),
        fixture_test(a_list_that_cannot_be_read_is_named_with_the_cause),
        fixture_test(a_list_reloads_its_policy_and_keeps_its_last_good_version),
        fixture_test(the_other_states_of_a_job_have_their_own_fields_and_facts),
        fixture_test(what_cannot_be_written_is_an_error_that_says_so),
        fixture_test(the_arguments_are_slurms_or_else_those_of_the_command_line),
        fixture_test(the_sites_part_of_admin_comment_is_kept_apart_from_ours),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
