#include "common/notify/outbox.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "tests/unit/support/allocation.h"
#include "tests/unit/support/endpoint.h"
#include "tests/unit/support/testing.h"

static struct notify_settings settings;

static void start(const char *answers)
{
    snprintf(settings.url, sizeof settings.url, "%s", endpoint_start(NULL));
    endpoint_answer(answers);
}

static int add(struct outbox *outbox, const char *message)
{
    return outbox_add(outbox, &(struct notice){.event = "test", .message = message}, NULL);
}

/* Like a run of nodecheck, this knows only what the file says. `message` may be NULL. */
static struct outbox_status run(const char *message, time_t now)
{
    struct outbox *outbox = outbox_create(scratch_path("state"));
    if (message)
        add(outbox, message);
    outbox_flush(outbox, &settings, now, 30000, NULL, NULL);
    struct outbox_status status = outbox_status(outbox);
    outbox_destroy(outbox);
    return status;
}

static void notices_and_their_back_off_survive_restarts(void **state)
{
    (void)state;
    start("500\n500\n429 120\n200");
    assert_int_equal(run("first", 1000).retry_at, 1005);
    assert_int_equal(run("second", 1004).failed, 1);
    assert_int_equal(run(NULL, 1005).retry_at, 1015);
    assert_int_equal(run(NULL, 1015).retry_at, 1135);
    assert_lacks(scratch_read("state/outbox"), "s3cret");
    assert_int_equal(run(NULL, 1135).sent, 2);
    assert_contains(strstr(endpoint_bodies(), "first"), "second");
    assert_int_equal(run(NULL, 2000).sent, 2);
}

static void no_wait_is_endless(void **state)
{
    (void)state;
    start("429 99999999\n200");
    assert_int_equal(run("first", 900000).retry_at, 903600);
    assert_int_equal(run("after the clock was put back", 1000).sent, 2);
}

static void a_notice_that_never_passes_makes_way(void **state)
{
    (void)state;
    start("400\n400\n400\n200\n403");
    run("bad", 1000);
    run("good", 2000);
    assert_int_equal(run("filtered", 3000).dropped, 1);
    assert_contains(endpoint_bodies(), "good");
    for (int failures = 2; failures <= 100; failures++)
        assert_int_equal(run(NULL, 3000 + failures * 900).waiting, failures < 100);
}

static void the_oldest_is_dropped_and_counted(void **state)
{
    (void)state;
    struct outbox *outbox = outbox_create(scratch_folder());
    add(outbox, "oldest");
    for (int i = 0; i < OUTBOX_CAPACITY; i++)
        add(outbox, "newer");
    assert_int_equal(outbox_status(outbox).dropped, 1);
    assert_lacks(scratch_read("outbox"), "oldest");
    outbox_destroy(outbox);
}

static void damage_costs_only_its_own_line(void **state)
{
    (void)state;
    start("500\n200");
    run("first", 1000);
    run("second", 1000);
    run("third", 1000);
    char *stored = (char *)scratch_read("state/outbox");
    size_t length = strlen(stored);
    *strstr(stored, "second") = '\0';
    scratch_write_bytes("state/outbox", stored, length);
    assert_int_equal(run(NULL, 1000).dropped, 1);
    struct outbox_status status = run(NULL, 2000);
    assert_true(status.sent == 2 && status.dropped == 1);
}

static void what_cannot_be_saved_is_still_sent_and_only_once(void **state)
{
    (void)state;
    start("500\n200");
    run("saved", 1000);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max});
    int64_t sent = run("unsaved", 2000).sent;
    setrlimit(RLIMIT_FSIZE, &limit);
    assert_int_equal(sent, 2);
    run(NULL, 3000);
    assert_lacks(strstr(endpoint_bodies(), "unsaved"), "\"saved");
}

static void without_memory_a_notice_is_kept_or_counted(void **state)
{
    (void)state;
    start("500");
    run("first", 1000);
    const char *stored = scratch_read("state/outbox");
    bool failed = true;
    for (size_t nth = 1; failed; nth++) {
        scratch_write("state/outbox", stored);
        allocation_fail_at(nth);
        struct outbox *outbox = outbox_create(scratch_path("state"));
        int result = outbox ? add(outbox, "second") : -1;
        failed = allocation_restore();
        assert_int_equal(result < 0, failed);
        if (outbox)
            assert_int_equal(outbox_status(outbox).waiting + outbox_status(outbox).dropped, 2);
        assert_contains(scratch_read("state/outbox"), "first");
        outbox_destroy(outbox);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        endpoint_test(notices_and_their_back_off_survive_restarts),
        endpoint_test(no_wait_is_endless),
        endpoint_test(a_notice_that_never_passes_makes_way),
        endpoint_test(the_oldest_is_dropped_and_counted),
        endpoint_test(damage_costs_only_its_own_line),
        endpoint_test(what_cannot_be_saved_is_still_sent_and_only_once),
        endpoint_test(without_memory_a_notice_is_kept_or_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
