#include "common/notify/webhook.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

#include "common/deadline.h"
#include "common/notify/libcurl.h"

/* How often the cancel flag is looked at. */
#define TICK_MS 20

static atomic_bool is_lookup_left_behind;

struct post {
    const struct libcurl *curl;
    const struct webhook_request *request;
    struct deadline deadline;
    CURL *easy;
    CURLM *multi;
    struct curl_slist *headers;
};

/* The status says it all, so the first byte of an answer's body ends the transfer. */
static size_t refuse_body(const char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes;
    (void)size;
    (void)count;
    (void)context;
    return 0;
}

static CURLcode set_options(const struct post *post)
{
    static const struct {
        CURLoption option;
        long value;
    } numbers[] = {
        {CURLOPT_NOSIGNAL, 1},
        {CURLOPT_FOLLOWLOCATION, 0},
        {CURLOPT_SSL_VERIFYPEER, 1},
        {CURLOPT_SSL_VERIFYHOST, 2},
#if CURL_AT_LEAST_VERSION(7, 87, 0)
        {CURLOPT_QUICK_EXIT, 1}, /* leave a name lookup to end, and free itself, on its own */
#elif !CURL_AT_LEAST_VERSION(7, 85, 0)
        {CURLOPT_PROTOCOLS, CURLPROTO_HTTP | CURLPROTO_HTTPS},
#endif
    };
    const struct webhook_request *request = post->request;
    const struct {
        CURLoption option;
        const void *value;
    } pointers[] = {
#if CURL_AT_LEAST_VERSION(7, 85, 0)
        {CURLOPT_PROTOCOLS_STR, "http,https"},
#endif
        {CURLOPT_URL, request->url},
        {CURLOPT_POSTFIELDS, request->body},
        {CURLOPT_HTTPHEADER, post->headers},
        {CURLOPT_USERAGENT, "slurm-conduct"},
    };
    CURLcode code = post->curl->easy_setopt(post->easy, CURLOPT_WRITEFUNCTION, refuse_body);
    for (size_t i = 0; code == CURLE_OK && i < COUNT_OF(numbers); i++)
        code = post->curl->easy_setopt(post->easy, numbers[i].option, numbers[i].value);
    for (size_t i = 0; code == CURLE_OK && i < COUNT_OF(pointers); i++)
        code = post->curl->easy_setopt(post->easy, pointers[i].option, pointers[i].value);
    if (code != CURLE_OK || !request->ca_file || !*request->ca_file)
        return code;
    /* Fails only where libcurl reads no folder of certificates anyway. */
    post->curl->easy_setopt(post->easy, CURLOPT_CAPATH, NULL);
    return post->curl->easy_setopt(post->easy, CURLOPT_CAINFO, request->ca_file);
}

static CURLcode prepare(struct post *post)
{
    const struct libcurl *curl = post->curl;
    post->easy = curl->easy_init();
    post->multi = curl->multi_init();
    post->headers = curl->slist_append(NULL, "Content-Type: application/json");
    if (!post->easy || !post->multi || !post->headers ||
        !curl->slist_append(post->headers, "Expect:"))
        return CURLE_OUT_OF_MEMORY;

    CURLcode code = set_options(post);
    if (code == CURLE_OK && curl->multi_add_handle(post->multi, post->easy) != CURLM_OK)
        return CURLE_OUT_OF_MEMORY;
    return code;
}

static CURLcode transfer(const struct post *post)
{
    while (!(post->request->cancel && atomic_load(post->request->cancel))) {
        if (deadline_left_ms(post->deadline) == 0)
            return CURLE_OPERATION_TIMEDOUT;
        int count;
        if (post->curl->multi_perform(post->multi, &count) != CURLM_OK)
            return CURLE_OUT_OF_MEMORY;
        const CURLMsg *message = post->curl->multi_info_read(post->multi, &count);
        if (message)
            return message->data.result;
        int ready = 0;
        post->curl->multi_wait(post->multi, NULL, 0, TICK_MS, &ready);
        if (ready == 0)
            poll(NULL, 0, 1); /* with no socket to watch, libcurl returns at once */
    }
    return CURLE_ABORTED_BY_CALLBACK;
}

/* Only a rejection blames the body. With a wrong URL, notices are kept until it is mended. */
static const struct {
    long least, most;
    enum webhook_outcome outcome;
    const char *advice;
} answers[] = {
    {200, 299, WEBHOOK_DELIVERED, ""},
    {400, 400, WEBHOOK_REJECTED, "; check the format in [notify]"},
    {413, 415, WEBHOOK_REJECTED, ""},
    {422, 422, WEBHOOK_REJECTED, "; check the format in [notify]"},
    {300, 399, WEBHOOK_FAILED, "; redirects are not followed, so give the final URL"},
    {401, 405, WEBHOOK_FAILED, "; check the URL"},
    {410, 410, WEBHOOK_FAILED, "; check the URL"},
    {429, 429, WEBHOOK_FAILED, " (too many requests)"},
    {300, LONG_MAX, WEBHOOK_FAILED, ""},
};

/* libcurl's detailed messages name the host, so only its fixed ones are used. */
static struct webhook_reply reply_of(const struct post *post, CURLcode code,
                                     struct problem *problem)
{
    long status = 0;
    if (post->easy)
        post->curl->easy_getinfo(post->easy, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200) {
        curl_off_t seconds = 0;
        size_t i = 0;
#if CURL_AT_LEAST_VERSION(7, 66, 0)
        post->curl->easy_getinfo(post->easy, CURLINFO_RETRY_AFTER, &seconds);
#endif
        while (status < answers[i].least || status > answers[i].most)
            i++;
        if (answers[i].outcome != WEBHOOK_DELIVERED)
            problem_set(problem, "the webhook answered HTTP %ld%s", status, answers[i].advice);
        return (struct webhook_reply){answers[i].outcome, (int)status, seconds > 0 ? seconds : 0};
    }
    if (code == CURLE_ABORTED_BY_CALLBACK) {
        problem_set(problem, "sending to the webhook was cancelled");
        return (struct webhook_reply){.outcome = WEBHOOK_CANCELLED};
    }
    bool is_untrusted = code == CURLE_PEER_FAILED_VERIFICATION;
    problem_set(problem, "cannot reach the webhook: %s%s", post->curl->easy_strerror(code),
                is_untrusted ? "; for a private authority, set ca_file in [notify]" : "");
    return (struct webhook_reply){.outcome = WEBHOOK_FAILED};
}

bool webhook_left_lookup_behind(void)
{
    return is_lookup_left_behind;
}

static struct webhook_reply run(const struct webhook_request *request, struct problem *problem)
{
    struct post post = {.request = request, .deadline = deadline_in(request->timeout_ms)};
    post.curl = libcurl_load(problem);
    if (!post.curl)
        return (struct webhook_reply){.outcome = WEBHOOK_FAILED};
    CURLcode code = prepare(&post);
    if (code == CURLE_OK)
        code = transfer(&post);
    if (code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_OPERATION_TIMEDOUT) {
        double resolved_after = 0;
        post.curl->easy_getinfo(post.easy, CURLINFO_NAMELOOKUP_TIME, &resolved_after);
        if (resolved_after <= 0)
            is_lookup_left_behind = true;
    }
    struct webhook_reply reply = reply_of(&post, code, problem);
    if (post.multi && post.easy)
        post.curl->multi_remove_handle(post.multi, post.easy);
    post.curl->easy_cleanup(post.easy);
    if (post.multi)
        post.curl->multi_cleanup(post.multi);
    post.curl->slist_free_all(post.headers);
    return reply;
}

/* Some TLS libraries raise SIGPIPE on a closed connection. It is held back and then discarded. */
struct webhook_reply webhook_post(const struct webhook_request *request, struct problem *problem)
{
    sigset_t broken_pipe;
    sigset_t before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    struct webhook_reply reply = run(request, problem);
    sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return reply;
}
