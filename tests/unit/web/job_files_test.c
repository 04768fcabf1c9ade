#include <errno.h>
#include <utime.h>

#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"
#include "web/base/json_fields.h"
#include "web/base/slurm_rows.h"
#include "web/job/job_files.h"
#include "web/job/job_upload.h"

static void a_pattern_matches_the_files_that_slurm_names(void **state)
{
    static const char *const cases[][2] = {
        {"%x-%j.out", "/w\\[1]/a\\*-12.out"},
        {"/logs/%u/%4j", "/logs/ana/0012"},
        {"/%N.%A_%a", "/*.12_*"},
        {"/100%%", "/100%"},
        {"/\\%j", "/%j"},
        {"/%", "/%"},
    };
    json_object *job = json_tokener_parse("{\"id\":12,\"name\":\"a*\",\"work_dir\":\"/w[1]\"}");
    struct text glob = {0};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_reset(&glob);
        job_files_glob(job, "ana", cases[i][0], &glob);
        assert_string_equal(text_string(&glob), cases[i][1]);
    }
    text_free(&glob);
    json_object_put(job);
}

static void results_are_the_new_files_that_are_neither_hidden_nor_other_jobs(void **state)
{
    const struct web_account account = {.jobs_folder = scratch_path("jobs")};
    json_object *job = fields_new_object();
    bool is_cut_short;

    (void)state;
    fields_set_string(job, "work_dir", scratch_folder());
    fields_set_integer(job, "submitted", 1000);
    scratch_write("out/10", "ten");
    scratch_write("out/9", "");
    scratch_write(".ssh/key", "");
    scratch_write("jobs/other/result", "");
    assert_int_equal(utime(scratch_write("old", ""), &(struct utimbuf){1, 1}), 0);

    json_object *files = job_files_results(job, &account, &is_cut_short);
    assert_string_equal(fields_print(files),
                        "[{\"path\":\"out/9\",\"size\":0},{\"path\":\"out/10\",\"size\":3}]");
    assert_false(is_cut_short);
    json_object_put(files);
    json_object_put(job);
}

static void an_upload_replaces_no_file_that_came_meanwhile(void **state)
{
    struct job_folder folder;

    (void)state;
    assert_true(
        job_folder_of(&(struct web_account){.jobs_folder = scratch_folder()}, "2030-one", &folder));

    struct job_upload *upload = job_upload_begin(&folder, "data", false, NULL);
    assert_non_null(upload);
    job_upload_add(upload, "late", 4);
    scratch_write("2030-one/data", "early");
    assert_int_equal(job_upload_finish(upload, NULL), -1);
    assert_int_equal(errno, EEXIST);
    job_upload_destroy(upload);
    assert_string_equal(scratch_read("2030-one/data"), "early");
}

static void a_row_keeps_newlines_and_a_broken_one_is_left_out(void **state)
{
    static const struct slurm_column columns[] = {{"JobID", "id"}, {"Name", "name"}, {0}};
    json_object *rows =
        slurm_rows_parse(columns, "1\037a|\nb\036\n2\037a\037b\036\n3\036\n4\037\036\n5\037cut");

    (void)state;
    assert_string_equal(fields_print(rows),
                        "[{\"id\":\"1\",\"name\":\"a|\\nb\"},{\"id\":\"4\",\"name\":\"\"}]");
    json_object_put(rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_matches_the_files_that_slurm_names),
        scratch_test(results_are_the_new_files_that_are_neither_hidden_nor_other_jobs),
        scratch_test(an_upload_replaces_no_file_that_came_meanwhile),
        cmocka_unit_test(a_row_keeps_newlines_and_a_broken_one_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
