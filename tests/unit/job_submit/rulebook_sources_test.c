#include "job_submit/engine/rulebook_sources.h"

#include <sys/stat.h>

#include "tests/unit/support/fixture.h"

static mode_t saved_mode(void)
{
    struct stat status;

    assert_int_equal(sources_save(&fixture.rulebook->sources, scratch_path("conduct.d"),
                                  scratch_path("."), NULL),
                     0);
    assert_int_equal(stat(scratch_path(SOURCES_FILE), &status), 0);
    return status.st_mode & 0777;
}

static void every_byte_of_a_file_comes_back(void **state)
{
    (void)state;
    struct sources loaded = {0};
    char bytes[256];

    for (size_t i = 0; i < sizeof(bytes); i++)
        bytes[i] = (char)i;
    fixture_load("seats = 7");
    sources_add(&fixture.rulebook->sources, "lib/odd.lua", (struct slice){bytes, sizeof(bytes)});
    saved_mode();

    assert_int_equal(sources_load(&loaded, scratch_path("."), "conduct.conf", NULL), 0);
    assert_int_equal(sources_find(&loaded, "lib/odd.lua")->content.length, sizeof(bytes));
    assert_memory_equal(sources_find(&loaded, "lib/odd.lua")->content.start, bytes, sizeof(bytes));
    assert_string_equal(settings_find(settings_section(loaded.settings, "conduct"), "seats")->value,
                        "7");
    sources_free(&loaded);
}

static void the_copy_shows_others_nothing_that_the_originals_hide(void **state)
{
    (void)state;
    const mode_t before = umask(022);

    fixture_hooks("a", NULL, "");
    fixture_load("");
    assert_int_equal(chmod(scratch_path("conduct.d"), 0755), 0);
    assert_int_equal(saved_mode(), 0644);
    assert_int_equal(chmod(scratch_path("conduct.d/a.lua"), 0640), 0);
    assert_int_equal(saved_mode(), 0600);
    assert_int_equal(chmod(scratch_path("conduct.d/a.lua"), 0644), 0);
    fixture_load("[notify]\nurl = https://chat.invalid/secret");
    assert_int_equal(saved_mode(), 0600);
    umask(before);
}

static void version_1_opens_and_nothing_else_does(void **state)
{
    (void)state;
    static const char *const OTHERS[] = {
        "",
        "[]",
        "{\"version\": 2, \"settings\": [], \"files\": []}",
        "{\"version\": 1, \"settings\": [[\"a\"]], \"files\": []}",
        "{\"version\": 1, \"settings\": [], \"files\": [[\"a.lua\", null]]}",
    };
    struct sources loaded = {0};

    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        assert_int_equal(sources_parse(&loaded, OTHERS[i], "conduct.conf"), -1);
    assert_int_equal(sources_parse(&loaded,
                                   "{\"version\": 1, \"files\": [[\"a.lua\", \"x\"]], \"settings\":"
                                   "[[\"grant\", \"g\", 1, 3, [[\"user\", \"ana\", 2]]]]}",
                                   "conduct.conf"),
                     0);
    assert_int_equal(loaded.settings->sections[0].bad_line, 3);
    assert_string_equal(loaded.files->content.start, "x");
    sources_free(&loaded);
}

static void a_broken_message_file_goes_over_its_last_good_version(void **state)
{
    (void)state;
    fixture_hooks("a", NULL, "ctx.reject('One.') ctx.reject('Two.')");
    scratch_write("conduct.d/messages/site.po",
                  "msgid \"One.\"\nmsgstr \"1\"\n\nmsgid \"Two.\"\nmsgstr \"2\"\n");
    fixture_load("");
    scratch_write("conduct.d/messages/site.po",
                  "msgid \"One.\"\nmsgtsr \"1\"\n\nmsgid \"Two.\"\nmsgstr \"II\"\n");
    fixture_load("");
    fixture_load("");
    assert_int_equal(fixture.rulebook->stale_count, 1);
    assert_string_equal(catalog_translate(fixture.rulebook->catalog, "One."), "1");
    assert_string_equal(catalog_translate(fixture.rulebook->catalog, "Two."), "II");

    fixture_load("policy_dir = missing");
    assert_string_equal(catalog_translate(fixture.rulebook->catalog, "One."), "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(every_byte_of_a_file_comes_back),
        fixture_test(the_copy_shows_others_nothing_that_the_originals_hide),
        fixture_test(version_1_opens_and_nothing_else_does),
        fixture_test(a_broken_message_file_goes_over_its_last_good_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
