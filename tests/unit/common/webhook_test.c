#include "common/notify/webhook.h"

#include <dlfcn.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text.h"
#include "tests/unit/support/endpoint.h"
#include "tests/unit/support/testing.h"

#define PATIENT_MS 30000

static struct problem problem;

static struct webhook_reply post(const char *url, const char *ca_file, int64_t timeout_ms)
{
    problem = (struct problem){0};
    struct webhook_reply reply =
        webhook_post(&(struct webhook_request){url, ca_file, "{}", timeout_ms, NULL}, &problem);
    assert_lacks(problem.text, "s3cret");
    assert_lacks(problem.text, "127.0.0.1");
    return reply;
}

static void each_answer_has_its_outcome(void **state)
{
    (void)state;
    static const struct {
        const char *answer;
        enum webhook_outcome outcome;
        int64_t retry_after;
    } cases[] = {
        {"200", WEBHOOK_DELIVERED, 0},  {"endless", WEBHOOK_DELIVERED, 0},
        {"400", WEBHOOK_REJECTED, 0},   {"404", WEBHOOK_FAILED, 0},
        {"429 30", WEBHOOK_FAILED, 30}, {"500", WEBHOOK_FAILED, 0},
        {"hangup", WEBHOOK_FAILED, 0},  {"307\n200", WEBHOOK_FAILED, 0},
    };
    const char *url = endpoint_start(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        endpoint_answer(cases[i].answer);
        struct webhook_reply reply = post(url, NULL, PATIENT_MS);
        assert_int_equal(reply.outcome, cases[i].outcome);
        assert_int_equal(reply.retry_after, cases[i].retry_after);
    }
    assert_string_equal(endpoint_bodies(), "{}\n{}\n");
    endpoint_answer("silent");
    assert_int_equal(post(url, NULL, 50).outcome, WEBHOOK_FAILED);
    assert_contains(problem.text, "Timeout");
}

static void only_http_is_spoken(void **state)
{
    (void)state;
    struct text url = {0};
    text_printf(&url, "file://%s", scratch_write("file", ""));
    assert_int_equal(post(url.data, NULL, PATIENT_MS).outcome, WEBHOOK_FAILED);
    assert_contains(problem.text, "Unsupported protocol");
    text_free(&url);
}

static const char *make_certificate(void)
{
    const char *pem = scratch_path("server.pem");
    const char *arguments[] = {
        "openssl", "req",   "-x509",    "-newkey", "ed25519",
        "-nodes",  "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
        "-keyout", pem,     "-out",     pem,       NULL};
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, "openssl", NULL, NULL, (char **)arguments, environ), 0);
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    return pem;
}

static void a_self_signed_certificate_needs_its_ca_file(void **state)
{
    (void)state;
    const char *pem = make_certificate();
    const char *url = endpoint_start(pem);
    assert_int_equal(post(url, NULL, PATIENT_MS).outcome, WEBHOOK_FAILED);
    assert_contains(problem.text, "ca_file");
    assert_string_equal(endpoint_requests(), "");
    assert_int_equal(post(url, pem, PATIENT_MS).outcome, WEBHOOK_DELIVERED);
}

static atomic_bool cancel;

static void *cancel_once_heard(void *unused)
{
    for (int waited = 0; endpoint_requests()[0] == '\0' && waited < PATIENT_MS; waited += 5)
        poll(NULL, 0, 5);
    cancel = true;
    return unused;
}

static void another_thread_can_end_a_post_to_a_silent_endpoint(void **state)
{
    (void)state;
    const struct webhook_request request = {endpoint_start(NULL), NULL, "{}", PATIENT_MS, &cancel};
    endpoint_answer("silent");
    cancel = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_once_heard, NULL), 0);
    struct webhook_reply reply = webhook_post(&request, NULL);
    pthread_join(thread, NULL);
    assert_int_equal(reply.outcome, WEBHOOK_CANCELLED);
}

/* Takes the place of the C library's in this program: a lookup that asks nobody, and never ends. */
__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *req,
                                                       struct addrinfo **pai)
{
    (void)name;
    (void)service;
    (void)req;
    (void)pai;
    cancel = true;
    for (;;)
        pause();
}

static void a_stuck_name_lookup_does_not_hold_up_a_cancel(void **state)
{
    (void)state;
    assert_ptr_equal(dlsym(RTLD_DEFAULT, "getaddrinfo"), (void *)getaddrinfo);
    setenv("no_proxy", "*", 1);
    cancel = false;
    const struct webhook_request request = {"http://stuck.invalid/", NULL, "{}", PATIENT_MS,
                                            &cancel};
    assert_int_equal(webhook_post(&request, NULL).outcome, WEBHOOK_CANCELLED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        endpoint_test(each_answer_has_its_outcome),
        scratch_test(only_http_is_spoken),
        endpoint_test(a_self_signed_certificate_needs_its_ca_file),
        endpoint_test(another_thread_can_end_a_post_to_a_silent_endpoint),
        endpoint_test(a_stuck_name_lookup_does_not_hold_up_a_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
