#include "conduct/test/example.h"

#include "common/cli/shell_words.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

static void words_are_split_as_a_shell_splits_them(void **state)
{
    struct arena arena = {0};
    const char **words =
        words_split(" a  --c=\"x 'y' \\\" \\n\" '\\ $z' b\\ c '' d#e # a remark", &arena, NULL);
    const char *const expected[] = {"a", "--c=x 'y' \" \\n", "\\ $z", "b c", "", "d#e"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(words[i], expected[i]);
    assert_null(words[COUNT_OF(expected)]);
    arena_free(&arena);
}

static void every_kind_of_line_is_read_however_the_file_was_saved(void **state)
{
    const char *path = scratch_write("r.examples", "\xEF\xBB\xBF# a remark\r\n"
                                                   "The title \r\n"
                                                   "\tgiven max=3\r\n"
                                                   "  Given [grant a b] user = ana\r\n"
                                                   "  user ana x, y\r\n"
                                                   "  with p q\r\n"
                                                   "  busy n[1,3] m\r\n"
                                                   "  A=1 sbatch -n 2\r\n"
                                                   "  | #SBATCH -N1\r\n"
                                                   "  |   run\r\n"
                                                   "\r\n"
                                                   "  Refused: too: many \r\n"
                                                   "  job.env.A = 1");
    struct example_file file = {0};
    struct problem_list problems = {0};

    (void)state;
    example_file_read(&file, path, "r", &problems);
    assert_int_equal(problems.count, 0);

    const struct example *example = file.examples;
    assert_string_equal(example->title, "The title");
    assert_string_equal(settings_find(settings_section(example->settings, "r"), "max")->value, "3");
    assert_string_equal(example->settings->sections[1].name, "a b");
    assert_string_equal(example->user, "ana");
    assert_string_equal(example->groups, "x,y");
    assert_string_equal(example->other_rules, "p,q");
    assert_string_equal(example->busy, "n[1,3],m");
    assert_string_equal(example->env[0], "A=1");
    assert_null(example->env[1]);
    assert_string_equal(example->words[2], "2");
    assert_string_equal(text_string(&example->script), "#SBATCH -N1\n  run\n");
    assert_int_equal(example->expectations->outcome, OUTCOME_REFUSED);
    assert_string_equal(example->expectations->text, "too: many");
    assert_int_equal(example->expectations->next->line, 13);
    assert_string_equal(example->expectations->next->field, "env.A");
    assert_null(example->next);
    example_file_free(&file);
}

static void each_mistake_is_reported_once_with_its_line(void **state)
{
    static const struct {
        const char *content, *complaint;
    } mistakes[] = {
        {" sbatch\n", ":1: an example starts with a title"},
        {"T\n sbatch\n", ":1: this example expects nothing"},
        {"T\n accepted\n", ":1: this example has no sbatch line"},
        {"T\n sbatch\n refsued\n",
         ":3: no line of an example starts with `refsued`; did you mean `refused`?"},
        {"T\n sbatch -J 'x\n accepted\n", ":2: a quote is not closed"},
        {"T\n sbatch\n sbatch\n accepted\n", ":3: an example has one command"},
        {"T\n max=3\n", ":2: expected sbatch, srun or salloc"},
        {"T\n given max\n", ":2: expected given"},
        {"T\n with\n", ":2: nothing follows `with`"},
        {"T\n sbatch\n accepted: quietly\n", ":3: `accepted` stands alone"},
        {"T\n sbatch\n job.colour = red\n", ":3: a job has no field colour"},
        {"T\n sbatch\n job.name\n", ":3: expected job.FIELD = VALUE"},
        {"T\n edit time_limit = 2h\n", ":2: expected job.FIELD = VALUE"},
        {"T\n edit job.gpus = 2\n", ":2: a job has no field gpus that an example can set"},
        {"T\n edit job.tasks = -1\n", ":2: -1 is out of range for job.tasks"},
        {"T\n given job.tasks = 5000000000\n", ":2: 5000000000 is out of range for job.tasks"},
        {"T\n line projects.txt\n", ":2: expected line FILE = TEXT"},
        {"T\n reservation r colour=red\n", ":2: a reservation takes partition="},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        struct example_file file = {0};
        struct problem_list problems = {0};

        example_file_read(&file, scratch_write("r.examples", mistakes[i].content), "r", &problems);
        assert_int_equal(problems.count, 1);
        assert_contains(problems.items[0].text, mistakes[i].complaint);
        assert_true(!file.examples || file.examples->broken);
        problem_list_clear(&problems);
        example_file_free(&file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_split_as_a_shell_splits_them),
        scratch_test(every_kind_of_line_is_read_however_the_file_was_saved),
        scratch_test(each_mistake_is_reported_once_with_its_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
