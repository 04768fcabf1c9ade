#include "common/file.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/unit/support/allocation.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

static mode_t mode_of(const char *name)
{
    struct stat status;
    assert_int_equal(stat(scratch_path(name), &status), 0);
    return status.st_mode & 0777;
}

static void reading_adds_all_or_nothing(void **state)
{
    (void)state;
    struct text content = {0};
    const char *path = scratch_write("file", "12345");
    allocation_fail_at(1);
    assert_true(file_read(path, 5, &content, NULL) < 0 && errno == ENOMEM);
    assert_true(allocation_restore());
    text_reset(&content);
    assert_int_equal(file_read(path, 5, &content, NULL), 0);
    assert_true(file_read(path, 4, &content, NULL) < 0 && errno == EFBIG);
    assert_true(file_read(scratch_path("none"), 5, &content, NULL) < 0 && errno == ENOENT);
    assert_string_equal(text_string(&content), "12345");
    text_free(&content);
}

static void a_fifo_is_neither_waited_for_nor_replaced(void **state)
{
    (void)state;
    struct problem problem;
    struct text content = {0};
    assert_int_equal(mkfifo(scratch_path("fifo"), 0600), 0);
    assert_int_equal(file_read(scratch_path("fifo"), 9, &content, &problem), -1);
    assert_contains(problem.text, "not a regular file");
    assert_int_equal(file_replace(scratch_path("fifo"), "x", 1, 0644, NULL), -1);
}

static void a_write_that_stops_halfway_leaves_only_the_old_file(void **state)
{
    (void)state;
    const char *path = scratch_write("file", "old");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, limit.rlim_max});
    int result = file_replace(path, "newer", 5, 0644, NULL);
    setrlimit(RLIMIT_FSIZE, &limit);

    assert_int_equal(result, -1);
    assert_string_equal(scratch_read("file"), "old");
    glob_t drafts;
    assert_int_equal(glob(scratch_path("file?*"), 0, NULL, &drafts), GLOB_NOMATCH);
}

static void modes_do_not_depend_on_the_umask(void **state)
{
    (void)state;
    umask(077);
    assert_int_equal(file_make_folder(scratch_path("a//b/"), 0750, NULL), 0);
    assert_int_equal(file_make_folder(scratch_path("a/b"), 0700, NULL), 0);
    assert_int_equal(file_replace(scratch_path("a/b/c"), "new", 3, 0644, NULL), 0);
    assert_int_equal(mode_of("a"), 0755);
    assert_int_equal(mode_of("a/b"), 0750);
    assert_int_equal(mode_of("a/b/c"), 0644);
    assert_int_equal(file_make_folder(scratch_path("a/b/c"), 0755, NULL), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(reading_adds_all_or_nothing),
        scratch_test(a_fifo_is_neither_waited_for_nor_replaced),
        scratch_test(a_write_that_stops_halfway_leaves_only_the_old_file),
        scratch_test(modes_do_not_depend_on_the_umask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
