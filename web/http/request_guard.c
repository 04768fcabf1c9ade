#include "web/http/request_guard.h"

#include <string.h>
#include <strings.h>

#include "common/slice.h"

/* Any other name may be a stranger's that resolves to this machine. A tunnel changes the port. */
static bool is_loopback_name(const char *host)
{
    const char *colon = strrchr(host, ':');
    struct slice name = slice_of(host);

    if (colon && strspn(colon + 1, "0123456789") == strlen(colon + 1))
        name.length = (size_t)(colon - host);
    return slice_is_nocase(name, "localhost") || slice_is(name, "127.0.0.1") ||
           slice_is(name, "[::1]");
}

static bool is_origin_of(const char *origin, const char *host)
{
    struct slice rest = slice_of(origin);

    return (slice_skip(&rest, "http://") || slice_skip(&rest, "https://")) &&
           strcasecmp(rest.start, host) == 0;
}

/* Takes the same time wherever they differ. */
static bool is_token(const char *given, const char *token)
{
    unsigned char difference = 0;

    if (strlen(given) != strlen(token))
        return false;
    for (size_t i = 0; token[i]; i++)
        difference |= (unsigned char)(given[i] ^ token[i]);
    return difference == 0;
}

const char *request_guard_refusal(const struct request_guard *guard,
                                  const struct guarded_request *request)
{
    const bool is_from_proxy =
        !guard->token && request->peer != GUARD_NOBODY && request->peer == guard->proxy_uid;

    if (!guard->token && !is_from_proxy && request->peer != guard->uid)
        return "peer";
    if (is_from_proxy && (!request->remote_user || strcmp(request->remote_user, guard->user) != 0))
        return "user";

    /* The proxy answers only to the site's own name. */
    if (!request->host || (!is_from_proxy && !is_loopback_name(request->host)))
        return "host";
    if (request->origin && !is_origin_of(request->origin, request->host))
        return "origin";
    if (request->is_for_page_file)
        return NULL;

    /* On a socket any value will do: another site's page cannot make a browser send the header. */
    return request->token && (!guard->token || is_token(request->token, guard->token)) ? NULL
                                                                                       : "token";
}
