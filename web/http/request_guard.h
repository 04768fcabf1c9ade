/* Who may ask, judged from a request's headers and its peer before anything else is read. */
#ifndef WEB_HTTP_REQUEST_GUARD_H
#define WEB_HTTP_REQUEST_GUARD_H

#include <stdbool.h>
#include <sys/types.h>

#define GUARD_NOBODY ((uid_t)-1)

struct request_guard {
    const char *token; /* on a port; NULL on a socket */
    const char *user;
    uid_t uid;
    uid_t proxy_uid; /* or GUARD_NOBODY */
};

/* A header that is missing is NULL. */
struct guarded_request {
    const char *host, *origin, *token, *remote_user;
    uid_t peer; /* on a socket; GUARD_NOBODY if it is not known */
    bool is_for_page_file;
};

/* NULL if it may pass, or else the guard that stops it: "peer", "user", "host", "origin", "token".
 */
const char *request_guard_refusal(const struct request_guard *guard,
                                  const struct guarded_request *request);

#endif
