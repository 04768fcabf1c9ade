#include "conduct/grant/config_edit.h"

#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

static void assert_appended(const char *content, const char *value, const char *expected)
{
    struct settings_file *wanted = settings_create("");
    struct settings_section *section = settings_add_section(wanted, "grant", "g", 1);
    struct text edited = {0};

    settings_add_entry(section, "k", value, 1);
    config_edit_append(slice_of(content), section, &edited);
    assert_string_equal(text_string(&edited), expected);

    struct settings_file *read = settings_read(scratch_write("conf", expected), NULL);
    assert_string_equal(settings_find(&read->sections[read->count - 1], "k")->value, value);
    settings_destroy(read);
    settings_destroy(wanted);
    text_free(&edited);
}

/* Removes the first section that is a grant. */
static void assert_removed(const char *content, const char *expected)
{
    struct settings_file *file = settings_read(scratch_write("conf", content), NULL);
    const struct settings_section *section = file->sections;
    struct text edited = {0};

    while (!settings_same(section->kind, "grant"))
        section++;
    config_edit_remove(slice_of(content), section, &edited);
    assert_string_equal(text_string(&edited), expected);
    text_free(&edited);
    settings_destroy(file);
}

static void a_new_section_has_the_files_line_ends(void **state)
{
    (void)state;
    assert_appended("", "1", "[grant g]\nk = 1\n");
    assert_appended("[a]\n", "1", "[a]\n\n[grant g]\nk = 1\n");
    assert_appended("[a]\r\n; open", "1", "[a]\r\n; open\r\n\r\n[grant g]\r\nk = 1\r\n");
    assert_appended("[a]\r", "1", "[a]\r\r[grant g]\rk = 1\r");
}

static void a_value_is_quoted_where_it_would_be_misread(void **state)
{
    (void)state;
    assert_appended("", "", "[grant g]\nk =\n");
    assert_appended("", "a ; b", "[grant g]\nk = \"a ; b\"\n");
    assert_appended("", "\"a\" b", "[grant g]\nk = '\"a\" b'\n");
}

static void a_section_goes_with_one_of_its_blank_lines(void **state)
{
    (void)state;
    assert_removed("[a]\n\n[grant g]\nk = 1\n\n[b]\n", "[a]\n\n[b]\n");
    assert_removed("[a]\r\n\r\n[grant g]\r\nk = 1", "[a]\r\n");
    assert_removed("\xEF\xBB\xBF[grant g]\nk = 1\n[b]\n", "\xEF\xBB\xBF[b]\n");
}

static void no_comment_is_lost(void **state)
{
    (void)state;
    assert_removed("; why\n[grant g]\n# who\n  k = 1 ; asked by mail\n; about b\n[b]\n",
                   "; why\n# who\n;   k = 1 ; asked by mail\n; about b\n[b]\n");
}

static void a_section_goes_with_its_mistakes_and_its_second_part(void **state)
{
    (void)state;
    assert_removed("[grant g]\nno entry\nnor this\n[b]\nk = 2\n[Grant G]\nj = 1\n", "[b]\nk = 2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_new_section_has_the_files_line_ends),
        scratch_test(a_value_is_quoted_where_it_would_be_misread),
        scratch_test(a_section_goes_with_one_of_its_blank_lines),
        scratch_test(no_comment_is_lost),
        scratch_test(a_section_goes_with_its_mistakes_and_its_second_part),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
