#include "common/text.h"

#include <json.h>
#include <stdlib.h>

#include "common/utf8.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/testing.h"

static void untrusted_bytes_become_one_harmless_line(void **state)
{
    (void)state;
    static const struct {
        const char *input;
        size_t most;
        const char *expected;
    } cases[] = {
        {"a\tb\r\nc", 99, "a b  c"},
        {"\x1b[2J\x7f", 99, "\\x1b[2J\\x7f"},
        {"\xc2\x9b", 99, "\\xc2\\x9b"},
        {"\xe2\x80\x8f", 99, "\\xe2\\x80\\x8f"},
        {"\xc0\xaf\xed\xa0\x80", 99, "\\xc0\\xaf\\xed\\xa0\\x80"},
        {"año 🙂", 99, "año 🙂"},
        {"año", 4, "año"},
        {"año", 2, "a..."},
        {"🙂", 3, "..."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        text_add_printable(&text, cases[i].input, strlen(cases[i].input), cases[i].most);
        assert_string_equal(text_string(&text), cases[i].expected);
        text_free(&text);
    }
}

static void numbers_are_written_as_printf_would(void **state)
{
    static const int64_t NUMBERS[] = {0, -7, 1000000, INT64_MAX, INT64_MIN};
    struct text text = {0};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        text_add_number(&text, NUMBERS[i]);
        text_add(&text, " ");
    }
    assert_string_equal(text_string(&text),
                        "0 -7 1000000 9223372036854775807 -9223372036854775808 ");
    text_free(&text);
}

static void the_widest_excerpt_fits(void **state)
{
    (void)state;
    char input[100] = "";
    memset(input, 0xff, sizeof input - 1);
    assert_int_equal(strlen(text_excerpt(input).text), 60 * 4 + 3);
}

static void a_json_parser_reads_back_any_string(void **state)
{
    (void)state;
    static const char alphabet[] = "a\"\\\n\t\x01\x7f\xc3\xa9\xe2\x80\xa8\xff";
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        char input[6] = "";
        for (size_t i = 0; i + 1 < sizeof input; i++)
            input[i] = alphabet[(size_t)rand_r(&seed) % strlen(alphabet)];
        struct text text = {0};
        text_add_json(&text, input);
        assert_true(utf8_is_valid(text.data, text.length));
        assert_null(strpbrk(text.data, "\n\t\x01"));
        struct json_object *parsed = json_tokener_parse(text.data);
        assert_non_null(parsed);
        if (utf8_is_valid(input, strlen(input)))
            assert_string_equal(json_object_get_string(parsed), input);
        else
            assert_contains(json_object_get_string(parsed), "\xef\xbf\xbd");
        json_object_put(parsed);
        text_free(&text);
    }
}

static void a_text_is_whole_or_not_at_all(void **state)
{
    (void)state;
    bool failed = true;
    for (size_t nth = 1; failed; nth++) {
        struct text text = {0};
        allocation_fail_at(nth);
        for (int width = 0; width < 300; width++)
            text_printf(&text, "%*s", width, "");
        char *string = text_take(&text);
        failed = allocation_restore();
        assert_int_equal(string ? strlen(string) : 0, failed ? 0 : 299 * 300 / 2);
        assert_false(text.failed);
        free(string);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(untrusted_bytes_become_one_harmless_line),
        cmocka_unit_test(numbers_are_written_as_printf_would),
        cmocka_unit_test(the_widest_excerpt_fits),
        cmocka_unit_test(a_json_parser_reads_back_any_string),
        cmocka_unit_test(a_text_is_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
