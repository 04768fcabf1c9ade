/*
 * One HTTP POST of JSON: TLS verified, http and https only, no redirects, no signals. libcurl is
 * loaded by the first one, so a program that has nothing to say never pays for it. Link no -lcurl.
 * A libcurl older than 7.87 cannot abandon a name lookup, and waits for the resolver's own timeout.
 */
#ifndef COMMON_NOTIFY_WEBHOOK_H
#define COMMON_NOTIFY_WEBHOOK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/problem.h"

#define WEBHOOK_URL_MAX 4096

struct webhook_request {
    const char *url;
    const char *ca_file; /* NULL or "" for the system's certificates */
    const char *body;
    int64_t timeout_ms;        /* for everything, name resolution included */
    const atomic_bool *cancel; /* may be NULL; set from any thread, it ends a post within 100 ms */
};

enum webhook_outcome {
    WEBHOOK_DELIVERED,
    WEBHOOK_FAILED,   /* the endpoint or the way to it is at fault: the same body may pass later */
    WEBHOOK_REJECTED, /* the endpoint refused this body */
    WEBHOOK_CANCELLED,
};

struct webhook_reply {
    enum webhook_outcome outcome;
    int status;          /* HTTP's, or 0 without an answer */
    int64_t retry_after; /* the seconds that the endpoint asked us to wait, or 0 */
};

/* Unless the body was delivered, `problem` says why, without any part of the URL. */
struct webhook_reply webhook_post(const struct webhook_request *request, struct problem *problem);

/* Whether a post was ever given up before its host's name was resolved: a thread may still try. */
bool webhook_left_lookup_behind(void);

#endif
