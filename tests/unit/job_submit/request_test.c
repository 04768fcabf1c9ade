#include "tests/unit/support/fixture.h"

static void the_table_has_every_member_once(void **state)
{
    (void)state;
    const size_t environment = 5; /* argv, argc, env, env_count and env_edits */

    for (size_t i = 0; i < request_field_count; i++)
        assert_ptr_equal(field_named(request_fields[i].name), &request_fields[i]);
    assert_int_equal((request_field_count + environment) * sizeof(int64_t), sizeof(struct request));
    assert_null(field_named("nothing"));
}

static void a_change_to_any_field_makes_requests_differ(void **state)
{
    (void)state;
    const struct request blank = request_blank();

    for (size_t i = 0; i < request_field_count; i++) {
        const struct field *field = &request_fields[i];
        struct request job = request_blank();

        assert_string_equal(field_label(field, &job, &fixture.arena), "none");
        assert_true(request_equal(&job, &blank));
        if (field_is_text(field))
            field_set_text(field, &job, "");
        else
            field_set_number(field, &job, 0);
        assert_false(request_equal(&job, &blank));
    }
}

static void labels_are_as_a_person_would_type_them(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"time_limit", "01:30:00"}, {"time_min", "UNLIMITED"}, {"mem_per_node", "4G"},
        {"mem_per_cpu", "all"},     {"requeue", "no"},         {"nice", "-5"},
        {"name", "train"},
    };
    const struct request job = fixture_job(
        "time_limit=90 time_min=all mem_per_node=4096 mem_per_cpu=all requeue=0 nice=-5");

    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(field_label(field_named(CASES[i][0]), &job, &fixture.arena),
                            CASES[i][1]);
}

static void a_copy_has_its_own_texts_and_no_script(void **state)
{
    (void)state;
    const struct request job = lab_job();
    const struct request copy = request_copy(&job, &fixture.arena);

    assert_string_equal(copy.name, job.name);
    assert_ptr_not_equal(copy.name, job.name);
    assert_null(copy.script);
    assert_null(request_getenv(&copy, "HOME"));
}

static void each_text_may_reach_its_limit_and_no_more(void **state)
{
    (void)state;
    const size_t longest = 16 * MIB + 1;
    const char *end = fixture_repeat("", "x", longest, "") + longest;
    struct problem problem;

    for (size_t i = 0; i < request_field_count; i++) {
        const struct field *field = &request_fields[i];
        struct request job = request_blank();

        if (!field_is_text(field) || field->most == 0)
            continue;
        field_set_text(field, &job, end - field->most);
        assert_int_equal(request_check_size(&job, &problem), 0);
        field_set_text(field, &job, end - field->most - 1);
        assert_int_equal(request_check_size(&job, &problem), -1);
        assert_contains(problem.text, field->name);
    }
}

static void the_newest_edit_of_a_variable_wins(void **state)
{
    (void)state;
    const struct env_edit older = {"HOME", "/tmp", NULL};
    const struct env_edit newer = {"HOME", NULL, &older};
    struct request job = lab_job();

    assert_string_equal(request_getenv(&job, "HOME"), "/home/ana");
    assert_null(request_getenv(&job, "HOM"));
    job.env_edits = &older;
    assert_string_equal(request_getenv(&job, "HOME"), "/tmp");
    job.env_edits = &newer;
    assert_null(request_getenv(&job, "HOME"));
}

static void the_tasks_of_an_array_are_counted(void **state)
{
    (void)state;
    static const struct {
        const char *array;
        int64_t tasks;
    } CASES[] = {
        {NULL, 0},  {"7", 1},     {"0-15:2,20%4", 9}, {"[1-3]", 3},
        {"5-1", 0}, {"1-9:0", 0}, {"x", 0},           {"1-99999999999999999999", 2000000000},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_int_equal(request_array_tasks(&(struct request){.array = CASES[i].array}),
                         CASES[i].tasks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(the_table_has_every_member_once),
        fixture_test(a_change_to_any_field_makes_requests_differ),
        fixture_test(labels_are_as_a_person_would_type_them),
        fixture_test(a_copy_has_its_own_texts_and_no_script),
        fixture_test(each_text_may_reach_its_limit_and_no_more),
        fixture_test(the_newest_edit_of_a_variable_wins),
        fixture_test(the_tasks_of_an_array_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
