#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"
#include "web/base/json_fields.h"
#include "web/job/job_script.h"

static struct text script;
static char mistakes[256];

/* Pairs of field and value, over a form that runs `true`. The value "on" ticks a box. */
#define WRITE(...) write_form((const char *const[]){__VA_ARGS__, NULL})

static const char *write_form(const char *const *pairs)
{
    json_object *form = fields_new_object();

    fields_set_string(form, "command", "true");
    for (; *pairs; pairs += 2)
        fields_set(form, pairs[0],
                   strcmp(pairs[1], "on") == 0 ? json_object_new_boolean(1)
                                               : json_object_new_string(pairs[1]));
    text_reset(&script);

    json_object *found = job_script_write(form, NULL, "/jobs/one", scratch_folder(), &script);
    snprintf(mistakes, sizeof(mistakes), "%s", fields_print(found));
    json_object_put(found);
    json_object_put(form);
    assert_false(script.failed);
    return text_string(&script);
}

static void every_field_has_its_line(void **state)
{
    (void)state;
    assert_string_equal(
        WRITE("name", " my run ", "partition", "lab", "features", "amd,nvlink", "runs", "3", "time",
              "90m", "memory", "16 GB", "cpus", "4", "gpus", "2", "gpu_memory", "24g", "benchmark",
              "on", "exception", "on", "reason", "a \"demo\"", "arguments",
              "--out=r{run}.txt {run}"),
        "#!/bin/bash -l\n"
        "#SBATCH --job-name=\"my run\"\n"
        "#SBATCH --chdir=/jobs/one\n"
        "#SBATCH --partition=lab\n"
        "#SBATCH --constraint=\"amd&nvlink\"\n"
        "#SBATCH --array=1-3\n"
        "#SBATCH --time=01:30:00\n"
        "#SBATCH --mem=16G\n"
        "#SBATCH --nodes=1\n"
        "#SBATCH --cpus-per-task=4\n"
        "#SBATCH --gpus=2\n"
        "#SBATCH --comment=\"purpose=benchmark gpumem=24G exception=a \\\"demo\\\"\"\n"
        "\n"
        "true --out=r\"$SLURM_ARRAY_TASK_ID\".txt \"$SLURM_ARRAY_TASK_ID\"\n");
    assert_string_equal(mistakes, "{}");
}

static void what_is_empty_is_left_for_the_rules_to_judge(void **state)
{
    (void)state;
    assert_lacks(WRITE("time", " ", "gpu_memory", "24G", "reason", "unticked"), "--comment");
    assert_lacks(text_string(&script), "--time");
    assert_contains(WRITE("memory", "0"), "--mem=0");
    assert_contains(WRITE("time", "unlimited"), "--time=UNLIMITED");
    assert_contains(WRITE("exception", "on"), "--comment=exception=\n");
    assert_string_equal(mistakes, "{}");
}

static void a_mistake_names_its_field_and_its_cause(void **state)
{
    static const char *const cases[][3] = {
        {"time", "1:30", "time_unclear"},
        {"time", "soon", "time"},
        {"memory", "8", "size"},
        {"memory", "-1G", "size"},
        {"cpus", "0", "count"},
        {"runs", "1.5", "count"},
        {"gpus", "-1", "count_or_zero"},
        {"name", "a\rb", "one_line"},
        {"name", "\xff", "one_line"},
        {"arguments", "it's", "quotes"},
        {"arguments", "--colour #fff", "quotes"},
        {"arguments", "end\\", "quotes"},
        {"command", " \n", "no_command"},
        {"command", "#SBATCH --hold\ntrue", "directive"},
        {"command", "true\r\n  #PBS -l ngpus=4", "directive"},
        {"folder", "missing", "no_folder"},
    };
    char expected[64];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_lacks(WRITE(cases[i][0], cases[i][1]), "#SBATCH --hold");
        snprintf(expected, sizeof(expected), "{\"%s\":\"%s\"}", cases[i][0], cases[i][2]);
        assert_string_equal(mistakes, expected);
    }
    WRITE("exception", "on", "reason", "a\n#SBATCH --hold");
    assert_string_equal(mistakes, "{\"reason\":\"one_line\"}");
    WRITE("source", "upload", "upload", "a\n#SBATCH --hold");
    assert_string_equal(mistakes, "{\"upload\":\"no_upload\"}");
    WRITE("source", "upload", "upload", "a", "folder", "~");
    assert_string_equal(mistakes, "{\"folder\":\"folder_with_uploads\"}");
}

static void a_folder_starts_at_home(void **state)
{
    static const char *const spellings[] = {"~/project", "project", " project "};

    (void)state;
    scratch_write("project/file", "");
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_contains(WRITE("folder", spellings[i]), scratch_path("project"));
}

static void a_pasted_script_loses_only_its_editors_marks(void **state)
{
    (void)state;
    assert_string_equal(
        WRITE("source", "script", "script", "\xef\xbb\xbf\r\n#!/bin/sh\r\nls *\r\n"),
        "#!/bin/sh\nls *\n");
    WRITE("source", "script", "script", "ls");
    assert_string_equal(mistakes, "{\"script\":\"no_interpreter\"}");
}

/* Seeded, and put to the real bash. */
static void any_argument_reaches_the_program_unchanged(void **state)
{
    static const char alphabet[] = "ab '\"\\$`*?[]{}();&|<>#~!=-%";
    struct text typed = {0}, expected = {0};
    unsigned seed = 1;
    char printed[8192] = "";

    (void)state;
    for (int word = 0; word < 300; word++) {
        text_add(&typed, " ''");
        for (int length = rand_r(&seed) % 8; length > 0; length--) {
            const char c = alphabet[(size_t)rand_r(&seed) % strlen(alphabet)];

            text_printf(&typed, "\\%c''", c);
            text_add_bytes(&expected, &c, 1);
        }
        text_add(&expected, "\n");
    }
    setenv("SCRIPT", WRITE("command", "printf '%s\\n'", "arguments", text_string(&typed)), 1);

    FILE *bash = popen("exec bash -c \"$SCRIPT\"", "r"); // NOLINT(cert-env33-c)
    assert_true(fread(printed, 1, sizeof(printed) - 1, bash) > 0);
    assert_int_equal(pclose(bash), 0);
    assert_string_equal(printed, text_string(&expected));
    text_free(&typed);
    text_free(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_field_has_its_line),
        scratch_test(what_is_empty_is_left_for_the_rules_to_judge),
        scratch_test(a_mistake_names_its_field_and_its_cause),
        scratch_test(a_folder_starts_at_home),
        scratch_test(a_pasted_script_loses_only_its_editors_marks),
        scratch_test(any_argument_reaches_the_program_unchanged),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);

    text_free(&script);
    return failed;
}
