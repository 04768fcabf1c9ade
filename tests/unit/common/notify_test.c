#include "common/notify/notify.h"

#include "tests/unit/support/endpoint.h"
#include "tests/unit/support/testing.h"

#define GAP "\u200b"

static struct notify_settings settings;

/* Gives the first problem. */
static struct problem read_settings(const char *content)
{
    struct problem_list problems = {0};
    struct settings_file *file = settings_read(scratch_write("a.conf", content), &problems);
    notify_read_settings(file, &settings, &problems);
    struct problem first = problems.count > 0 ? problems.items[0] : (struct problem){0};
    problem_list_clear(&problems);
    settings_destroy(file);
    return first;
}

static void no_mistake_gives_the_url_away(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[notify]\nurl = h/s3cret", "must start with https://"},
        {"[notify]\nurl = https://h/ s3cret", "holds a space"},
        {"[notify]\nurl_file = https://h/s3cret", "does not belong here"},
        {"[notify]\nuri = https://h/s3cret", "did you mean \"url\""},
        {"[notify]\nurl = https://h/s3cret\nurl_file = x", "both set"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct problem problem = read_settings(cases[i][0]);
        assert_contains(problem.text, cases[i][1]);
        assert_lacks(problem.text, "s3cret");
    }
}

static void the_url_file_is_opened_only_to_send(void **state)
{
    (void)state;
    struct problem problem;
    assert_string_equal(read_settings("[notify]\nurl_file = secret").text, "");
    assert_true(notify_is_on(&settings));
    assert_int_equal(notify_check(&settings, NULL), -1);
    scratch_write("secret", "url = https://h/s3cret\n");
    assert_int_equal(notify_check(&settings, &problem), -1);
    assert_lacks(problem.text, "s3cret");

    struct text content = {0};
    text_printf(&content, "\xef\xbb\xbf\"%s\"\r\n", endpoint_start(NULL));
    scratch_write("secret", content.data);
    text_free(&content);
    assert_int_equal(notify_send(&settings, "{}", 30000, NULL, NULL).outcome, WEBHOOK_DELIVERED);
}

static void chat_text_can_neither_ping_nor_link(void **state)
{
    (void)state;
    struct text body = {0};
    const struct notice notice = {.message = "<!channel> @here\n\"&\" [a](https://WWW.b)\xff"};
    notice_render(&notice, NOTICE_SLACK, &body);
    assert_string_equal(
        body.data,
        "{\"text\":\"&lt;!channel&gt; @" GAP "here\\n\\\"&amp;\\\" [a]" GAP "(https:" GAP "//W" GAP
        "WW.b)\\\\xff\",\"mrkdwn\":false,\"parse\":\"none\",\"unfurl_links\":false}");
    text_free(&body);
}

static void the_json_format_is_versioned_and_typed(void **state)
{
    (void)state;
    struct text body = {0};
    const struct notice_field fields[] = {{"user", .string = "a\"b"}, {"job_id", .integer = 7}};
    notice_render(&(struct notice){"exception", "Hi", 86400, fields, 2}, NOTICE_JSON, &body);
    assert_string_equal(body.data,
                        "{\"version\":1,\"event\":\"exception\",\"time\":\"1970-01-02T00:00:00Z\","
                        "\"message\":\"Hi\",\"user\":\"a\\\"b\",\"job_id\":7}");
    text_free(&body);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(no_mistake_gives_the_url_away),
        endpoint_test(the_url_file_is_opened_only_to_send),
        scratch_test(chat_text_can_neither_ping_nor_link),
        scratch_test(the_json_format_is_versioned_and_typed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
