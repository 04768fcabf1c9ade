/* The socket that the server listens on. Both functions give its descriptor, or -1. */
#ifndef WEB_HTTP_LISTEN_SOCKET_H
#define WEB_HTTP_LISTEN_SOCKET_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/problem.h"

/* On 127.0.0.1. A port of 0 becomes the free one that was chosen. */
int listen_on_port(int *port, struct problem *problem);

/* Takes the Unix socket that systemd passed, or makes one with `mode` in place of a dead one. */
int listen_on_path(const char *path, mode_t mode, bool *is_ours, struct problem *problem);

#endif
