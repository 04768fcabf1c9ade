#include "job_submit/script/launch.h"
#include "tests/unit/support/fixture.h"

static const char *command_of(const char *line, const char *fields)
{
    struct request job = fixture_job(arena_printf(&fixture.arena, "batch=0 %s", fields));

    job.command_line = line;
    return arena_slice(&fixture.arena, launch_command(&job));
}

static void the_command_follows_the_options(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"srun hostname", "hostname"},
        {"srun -n 2 -c4 --mem 1G --time=5 jupyter lab --port 1", "jupyter lab --port 1"},
        {"srun --pty bash", "bash"},
        {"srun --exclusive -v -- a", "a"},
        {"srun --comment= a", "a"},
        {"salloc -n1 : -n2 a", "a"},
        {"salloc --gpus 1", ""},
        {"salloc -n", ""},
        {NULL, ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(command_of(CASES[i][0], ""), CASES[i][1]);
}

static void a_comment_or_name_may_have_blanks(void **state)
{
    (void)state;
    const char *fields = "comment='a long run' name='my job'";

    assert_string_equal(command_of("srun --comment=a long run -J my job bash", fields), "bash");
}

static void a_batch_job_has_none(void **state)
{
    (void)state;
    assert_string_equal(command_of("sbatch job.sh", "batch=1 program=job.sh"), "");
}

static void after_endless_options_the_program_stands_in(void **state)
{
    (void)state;
    assert_string_equal(command_of(fixture_repeat("srun ", "-v ", 5000, "bash -l"), "program=bash"),
                        "bash");
}

static void a_login_shell_that_nobody_typed_is_no_command(void **state)
{
    (void)state;
    assert_string_equal(command_of("salloc --gpus 1", "program=/usr/bin/xonsh"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(the_command_follows_the_options),
        fixture_test(a_comment_or_name_may_have_blanks),
        fixture_test(a_batch_job_has_none),
        fixture_test(after_endless_options_the_program_stands_in),
        fixture_test(a_login_shell_that_nobody_typed_is_no_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
