#include "common/settings/settings.h"

#include <limits.h>
#include <unistd.h>

#include "common/text.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

static struct problem_list problems;

static struct settings_file *read_text(const char *content)
{
    problem_list_clear(&problems);
    return settings_read(scratch_write("a.conf", content), &problems);
}

static void check_value(const char *content, const char *key, const char *expected)
{
    struct settings_file *file = read_text(content);
    if (problems.count > 0)
        fail_msg("%s gave %s", content, problems.items[0].text);
    const struct setting *entry = settings_find(settings_section(file, "my-rule"), key);
    assert_non_null(entry);
    assert_string_equal(entry->value, expected);
    settings_destroy(file);
}

static void odd_forms_mean_the_same_as_the_clean_one(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "[my-rule]\nmax = a b",
        "\xef\xbb\xbf[my-rule]\r\nmax=a b\r\n",
        "[my-rule]\rmax = a b\r",
        "  [ My_Rule ] ; why\nx = 1\n\tMAX\t:\ta b  \n",
        "[my-rule]\nmax = a b # why\n; caf\xe9\n",
        "[my-rule]\nmax = \"a b\";why \"so\"\n",
        "[my-rule]\nmax = “a b”\n",
        "[my-rule]\nmax = ‘a b’ # why\n",
        "[my-rule]\nmax\u00a0=\u00a0a\u00a0b\u200b\n",
        "[my-rule]\n[other]\nmax = 1\n[my-rule]\nmax = a b\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        check_value(forms[i], "max", "a b");
}

static void keys_and_values_keep_their_punctuation(void **state)
{
    (void)state;
    check_value("[my-rule]\na100@gpu[01-04] = 40G", "a100@gpu[01-04]", "40G");
    check_value("[my-rule]\n1g.10gb = 10G", "1g.10gb", "10G");
    check_value("[my-rule]\ngpu-limit.max = 4", "gpu-limit.max", "4");
    check_value("[my-rule]\nurl: https://h/?a=1;b#c ; why", "url", "https://h/?a=1;b#c");
    check_value("[my-rule]\nsay = 'ask \"Ana\" ; in #lab'", "say", "ask \"Ana\" ; in #lab");
    check_value("[my-rule]\nsay = ; nothing", "say", "");
}

static void long_names_and_values_are_kept_whole(void **state)
{
    (void)state;
    struct text content = {0};
    text_printf(&content, "[disk %0300d]\npath = %05000d\n[empty]", 1, 2);
    struct settings_file *file = read_text(content.data);
    assert_int_equal(strlen(file->sections[0].name), 300);
    assert_int_equal(strlen(file->sections[0].entries[0].value), 5000);
    assert_int_equal(settings_section(file, "empty")->line, 3);
    settings_destroy(file);
    text_free(&content);
}

static void a_mistake_gets_its_line_and_cause_but_is_not_quoted(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\xff\xfe[", ":1: the file is saved as UTF-16"},
        {"max = s3cret", ":1: \"max\" needs a [section]"},
        {"[a]\r\nmax = 1\r\nMax = s3cret", ":3: \"Max\" is already set on line 2"},
        {"[a]\nmax = 1\n[b\nmax = 2", ":3: the section header lacks"},
        {"[a] url = s3cret", ":1: text follows the section header"},
        {"[a]\nhttps://h/s3cret", ":2: expected \"key = value\""},
        {"[https://h/s3cret]", ":1: a URL does not belong"},
        {"[a https://h/s3cret]", ":1: a URL does not belong"},
        {"[a]\ns3cret?token=1", ":2: expected \"key = value\""},
        {"[a]\nurl = \"s3cret", ":2: a quote is opened"},
        {"[a]\nusers = \"a\", \"b\"", ":2: text follows the closing quote"},
        {"[a]\nsay = ask us in #lab", ":2: '#' may start a comment"},
        {"[a]\nsay = caf\xe9", "save the file as UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        settings_destroy(read_text(cases[i][0]));
        assert_int_equal(problems.count, 1);
        assert_contains(problems.items[0].text, cases[i][1]);
        assert_lacks(problems.items[0].text, "s3cret");
    }
}

static void a_missing_file_is_fine_but_a_broken_link_is_not(void **state)
{
    (void)state;
    problem_list_clear(&problems);
    struct settings_file *file = settings_read(scratch_path("none"), &problems);
    assert_true(file->missing && problems.count == 0);
    settings_destroy(file);

    assert_int_equal(symlink("none", scratch_path("link")), 0);
    file = settings_read(scratch_path("link"), &problems);
    assert_true(!file->missing && problems.count == 1);
    settings_destroy(file);
}

struct target {
    int64_t wait;
    int mode;
    char folder[PATH_MAX];
};

static const char *const modes[] = {"enforce", "warn", "off", NULL};
static const struct setting_spec specs[] = {
    {"wait", SETTING_DURATION, offsetof(struct target, wait), .most = 10000},
    {"mode", SETTING_CHOICE, offsetof(struct target, mode), .choices = modes},
    {"folder", SETTING_PATH, offsetof(struct target, folder), .least = 0},
};

static void bind_text(const char *content, struct target *target)
{
    struct settings_file *file = read_text(content);
    settings_bind(file, settings_section(file, "a"), specs, COUNT_OF(specs), target, &problems);
    settings_destroy(file);
}

static void good_values_are_stored_and_bad_ones_leave_the_member_alone(void **state)
{
    (void)state;
    struct target target = {0};
    bind_text("[a]\nwait = 2s\nmode = Warn\nfolder = sub", &target);
    assert_int_equal(problems.count, 0);
    bind_text("[a]\nwait = 2\nmode = on\nfolder = https://h/s3cret\nmdoe = off\nzzz = 1", &target);
    assert_int_equal(target.wait, 2000);
    assert_int_equal(target.mode, 1);
    assert_string_equal(target.folder, scratch_path("sub"));
    assert_int_equal(problems.count, 5);
    assert_contains(problems.items[0].text, "a.conf:2: wait: must be at most 10s, not 2m");
    assert_contains(problems.items[1].text, "\"on\" is not enforce, warn or off");
    assert_contains(problems.items[2].text, "folder: a URL does not belong here");
    assert_contains(problems.items[3].text, "did you mean \"mode\"?");
    assert_contains(problems.items[4].text, "known here: wait, mode, folder");
}

static void without_memory_there_is_no_file_rather_than_half_of_one(void **state)
{
    (void)state;
    const char *path = scratch_write("a.conf", "[a]\nx = 1\ny = 2\n[b c]\nz = 3\n");
    bool failed = true;
    for (size_t nth = 1; failed; nth++) {
        allocation_fail_at(nth);
        struct settings_file *file = settings_read(path, NULL);
        struct settings_file *copy = file ? settings_copy(file) : NULL;
        failed = allocation_restore();
        settings_destroy(file);
        assert_int_equal(copy == NULL, failed);
        if (copy)
            assert_string_equal(copy->sections[1].entries[0].value, "3");
        settings_destroy(copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(odd_forms_mean_the_same_as_the_clean_one),
        scratch_test(keys_and_values_keep_their_punctuation),
        scratch_test(long_names_and_values_are_kept_whole),
        scratch_test(a_mistake_gets_its_line_and_cause_but_is_not_quoted),
        scratch_test(a_missing_file_is_fine_but_a_broken_link_is_not),
        scratch_test(good_values_are_stored_and_bad_ones_leave_the_member_alone),
        scratch_test(without_memory_there_is_no_file_rather_than_half_of_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
