/* HTTP: the guards, the routes, the bounds on bodies, and the headers of every answer. */
#ifndef WEB_HTTP_HTTP_SERVER_H
#define WEB_HTTP_HTTP_SERVER_H

#include "web/base/web_account.h"
#include "web/http/request_guard.h"

struct http_server {
    struct web_account account;
    struct request_guard guard;
    struct MHD_Daemon *daemon;
};

/* Serves the socket, with a thread for each connection. */
int http_server_start(struct http_server *server, int listener, struct problem *problem);

/* Waits for the requests that are being answered. */
void http_server_stop(struct http_server *server);

#endif
