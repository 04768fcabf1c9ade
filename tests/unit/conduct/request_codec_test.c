#include "conduct/client/request_codec.h"

#include "tests/unit/support/testing.h"

static struct request sample(void)
{
    static const char *const env[] = {"A=1", "B=two\nlines"};
    struct request request = request_blank();

    request.name = "";
    request.script = "#!/bin/sh\n";
    request.time_limit = UNLIMITED;
    request.nice = -5;
    request.argv = env + 1;
    request.argc = 1;
    request.env = env;
    request.env_count = COUNT_OF(env);
    return request;
}

static void requests_arrive_whole_among_other_output(void **state)
{
    const struct request sent = sample();
    struct request received;
    struct text encoded = {0};
    struct arena arena = {0};

    (void)state;
    text_add(&encoded, "a greeting from a cli_filter\n");
    request_encode(&encoded, &sent);
    request_encode(&encoded, &sent);

    struct slice rest = {encoded.data, encoded.length};
    for (int i = 0; i < 2; i++) {
        assert_true(request_decode(&rest, &received, &arena));
        assert_true(request_equal(&sent, &received));
        assert_int_equal(received.argc, 1);
        assert_string_equal(received.argv[0], "B=two\nlines");
        assert_string_equal(request_getenv(&received, "B"), "two\nlines");
    }
    assert_false(request_decode(&rest, &received, &arena));
    arena_free(&arena);
    text_free(&encoded);
}

static void a_request_that_is_cut_short_is_none(void **state)
{
    struct request request = sample();
    struct text encoded = {0};
    struct arena arena = {0};

    (void)state;
    request_encode(&encoded, &request);
    for (size_t length = 0; length < encoded.length; length++)
        assert_false(request_decode(&(struct slice){encoded.data, length}, &request, &arena));
    arena_free(&arena);
    text_free(&encoded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_arrive_whole_among_other_output),
        cmocka_unit_test(a_request_that_is_cut_short_is_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
