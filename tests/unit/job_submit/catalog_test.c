#include "job_submit/engine/catalog.h"

#include "common/text.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define ENTRY(id, translation) "msgid \"" id "\"\nmsgstr \"" translation "\"\n"

/* `problem` is a part of the only problem expected, or NULL if none is. */
static struct catalog *load(const char *language, const char *problem)
{
    struct problem_list problems = {0};
    struct catalog *catalog = catalog_load(scratch_path("po"), language, &problems);

    assert_non_null(catalog);
    if (problems.count > 0)
        assert_contains(problems.items[problems.count - 1].text, problem ? problem : "(nothing)");
    assert_int_equal(problem_list_total(&problems), problem ? 1 : 0);
    problem_list_clear(&problems);
    return catalog;
}

static void assert_yes(const char *language, const char *expected, const char *problem)
{
    struct catalog *catalog = load(language, problem);

    assert_string_equal(catalog_translate(catalog, "yes"), expected);
    catalog_destroy(catalog);
}

static void english_needs_no_file(void **state)
{
    const char *sentence = "yes";

    (void)state;
    assert_yes("en", "yes", NULL);
    assert_yes("EN_gb", "yes", NULL);
    assert_yes(NULL, "yes", NULL);
    assert_ptr_equal(catalog_translate(NULL, sentence), sentence);
    catalog_destroy(NULL);
}

static void what_translators_tools_write_is_read(void **state)
{
    static const char *const expected[][2] = {
        {"", ""},
        {"two lines", "dos \"l\u00edneas\"\n\t\\"},
        {"unsure", "unsure"},
        {"empty", "empty"},
        {"old", "old"},
        {"after", "tras"},
        {"last", "fin"},
    };

    (void)state;
    scratch_write("po/es.po",
                  "\ufeff# Spanish\r\nmsgid \"\"\r\nmsgstr \"\"\r\n"
                  "\"Content-Type: text/plain; charset=utf-8\\n\"\r\n\r\n"
                  "#. not fuzzy\r\n#: a.lua:1\r\nmsgid \"\"\r\n\"two \"\r\n  \"lines\"\r\n"
                  "msgstr \"dos \\\"l\\303\\xADneas\\\"\\n\"\r\n\"\\t\\\\\"\r\n"
                  "#, lua-format, fuzzy\r\n#| msgid \"sure\"\r\n"
                  "msgid \"unsure\"\nmsgstr \"dudoso\"\nmsgid \"empty\"\nmsgstr \"\"\n"
                  "#, fuzzy\n#~ msgid \"old\"\n#~ msgstr \"viejo\"\n\n"
                  "msgid \"after\"\nmsgstr \"tras\"\nmsgid \"last\"\nmsgstr \"fin\"");

    struct catalog *catalog = load("es", NULL);

    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_string_equal(catalog_translate(catalog, expected[i][0]), expected[i][1]);
    catalog_destroy(catalog);
}

static void the_site_goes_over_the_region_and_that_over_the_language(void **state)
{
    (void)state;
    scratch_write("po/pt.po", ENTRY("yes", "sim"));
    assert_yes("PT", "sim", NULL);
    assert_yes("pt_BR", "sim", NULL);
    scratch_write("po/pt_BR.po", ENTRY("no", "nao"));
    assert_yes("pt_BR", "sim", NULL);
    scratch_write("po/pt_BR.po", ENTRY("yes", "claro"));
    assert_yes("pt-br", "claro", NULL);
    assert_yes("pt", "sim", NULL);
    scratch_write("po/site.po", ENTRY("yes", "aye"));
    assert_yes("pt_BR", "aye", NULL);
    assert_yes("en", "aye", NULL);
}

static void an_unknown_language_is_reported_and_names_no_path(void **state)
{
    static const char *const languages[] = {"fr", "site", "../other", "./es", "es.po", "_", "\n"};

    (void)state;
    scratch_write("other.po", ENTRY("yes", "outside"));
    scratch_write("po/pt.po", "");
    scratch_write("po/es.po", ENTRY("yes", "si"));
    scratch_write("po/conduct.pot", "");
    scratch_write("po/site.po", ENTRY("no", "nay"));
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        assert_yes(languages[i], "yes", "choose from en, es, pt");
    assert_yes(scratch_path("other"), "yes", "there is no translation");
}

static void a_faulty_entry_is_reported_and_its_neighbours_are_kept(void **state)
{
    static const char *const cases[][2] = {
        {ENTRY("bad", "{n}"), "es.po:3: the msgstr has {n}, which its msgid lacks"},
        {ENTRY("bad {n}", "{n:size}"), "es.po:3: the msgstr has {n:size}"},
        {ENTRY("bad {n}", "{n\u00famero}"), "es.po:3: the msgstr has {n\u00famero}"},
        {ENTRY("bad", "\\q"), "es.po:4: unknown escape"},
        {ENTRY("bad", "a\\0"), "es.po:4: unknown escape"},
        {ENTRY("bad", "a\"b"), "es.po:4: expected text in double quotes"},
        {ENTRY("", "charset=ISO-8859-1\\n"), "es.po:3: the charset is not UTF-8"},
        {"msgid \"bad\"\nmsgstr \"a\n", "es.po:4: the closing quote is missing"},
        {"msgid \"bad\"\nmsgstr \"a\\\n", "es.po:4: unknown escape"},
        {"msgid \"bad\"\n", "es.po:3: this msgid has no msgstr"},
        {"msgstr \"a\"\n", "es.po:3: this msgstr has no msgid"},
        {"<<<<<<< HEAD\n", "es.po:3: expected msgid"},
        {"msgctxt \"c\"\n" ENTRY("bad", "a"), "es.po:3: msgctxt"},
        {"msgid \"bad\"\nmsgid_plural \"b\"\nmsgstr[0] \"a\"\nmsgstr[1] \"b\"\n",
         "es.po:4: plural"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text file = {0};

        text_printf(&file, ENTRY("a", "1") "%s" ENTRY("z", "2"), cases[i][0]);
        scratch_write("po/es.po", text_string(&file));

        struct catalog *catalog = load("es", cases[i][1]);

        assert_string_equal(catalog_translate(catalog, "a"), "1");
        assert_string_equal(catalog_translate(catalog, "bad"), "bad");
        assert_string_equal(catalog_translate(catalog, "z"), "2");
        catalog_destroy(catalog);
        text_free(&file);
    }
}

static void placeholders_may_be_moved_or_left_out(void **state)
{
    (void)state;
    scratch_write("po/es.po", ENTRY("{a} {b:size} {c}", "{b:size} {a} {} { x }"));

    struct catalog *catalog = load("es", NULL);

    assert_string_equal(catalog_translate(catalog, "{a} {b:size} {c}"), "{b:size} {a} {} { x }");
    catalog_destroy(catalog);
}

static void what_cannot_be_a_catalog_is_reported(void **state)
{
    struct text file = {0};

    (void)state;
    scratch_write_bytes("po/es.po", "\xff\xfem\0s\0", 6);
    assert_yes("es", "yes", "save it as UTF-8");
    scratch_write("po/fr.po/inside", "");
    assert_yes("fr", "yes", "fr.po");
    text_printf(&file, ENTRY("yes", "%05000d"), 0);
    scratch_write("po/pt.po", text_string(&file));
    assert_yes("pt", "yes", "at most 4096 bytes");
    text_free(&file);
}

static void any_failed_allocation_gives_null(void **state)
{
    struct text file = {0};
    bool failed = true;

    (void)state;
    for (int i = 0; i < 70; i++)
        text_printf(&file, ENTRY("id%d", "text%d"), i, i);
    scratch_write("po/site.po", text_string(&file));
    text_free(&file);
    for (size_t nth = 1; failed; nth++) {
        allocation_fail_at(nth);

        struct catalog *catalog = catalog_load(scratch_path("po"), "unknown", NULL);

        failed = allocation_restore();
        assert_int_equal(catalog == NULL, failed);
        assert_string_equal(catalog_translate(catalog, "id69"), failed ? "id69" : "text69");
        catalog_destroy(catalog);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(english_needs_no_file),
        scratch_test(what_translators_tools_write_is_read),
        scratch_test(the_site_goes_over_the_region_and_that_over_the_language),
        scratch_test(an_unknown_language_is_reported_and_names_no_path),
        scratch_test(a_faulty_entry_is_reported_and_its_neighbours_are_kept),
        scratch_test(placeholders_may_be_moved_or_left_out),
        scratch_test(what_cannot_be_a_catalog_is_reported),
        scratch_test(any_failed_allocation_gives_null),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
