#include "web/http/listen_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/text.h"

#define PASSED_SOCKET 3

static int listen_at(const struct sockaddr *address, socklen_t length)
{
    const int listener = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, address, length) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;

    const int error = errno;
    close(listener);
    errno = error;
    return -1;
}

int listen_on_port(int *port, struct problem *problem)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)*port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof(address);
    const int listener = listen_at((struct sockaddr *)&address, length);

    if (listener < 0 || getsockname(listener, (struct sockaddr *)&address, &length) != 0)
        return problem_set_errno(problem, "cannot listen on port %d", *port);
    *port = ntohs(address.sin_port);
    return listener;
}

static bool was_passed_a_socket(void)
{
    const char *pid = getenv("LISTEN_PID");

    return pid && strtol(pid, NULL, 10) == getpid();
}

/* Only a Unix socket tells who its peer is. */
static int take_passed_socket(struct problem *problem)
{
    int domain = 0;

    getsockopt(PASSED_SOCKET, SOL_SOCKET, SO_DOMAIN, &domain, &(socklen_t){sizeof(domain)});
    if (domain != AF_UNIX)
        return problem_set(problem, "systemd passed no Unix socket; give ListenStream= a path");
    fcntl(PASSED_SOCKET, F_SETFD, FD_CLOEXEC);
    fcntl(PASSED_SOCKET, F_SETFL, O_NONBLOCK);
    return PASSED_SOCKET;
}

static void remove_if_dead(const struct sockaddr_un *address)
{
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct stat status;

    if (probe < 0)
        return;
    if (lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(probe, (const struct sockaddr *)address, sizeof(*address)) != 0 &&
        errno == ECONNREFUSED)
        unlink(address->sun_path);
    close(probe);
}

int listen_on_path(const char *path, mode_t mode, bool *is_ours, struct problem *problem)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    *is_ours = !was_passed_a_socket();
    if (!*is_ours)
        return take_passed_socket(problem);
    if (!*path || strlen(path) >= sizeof(address.sun_path))
        return problem_set(problem, "a socket's path has 1 to %zu bytes",
                           sizeof(address.sun_path) - 1);
    memcpy(address.sun_path, path, strlen(path));
    remove_if_dead(&address);

    const mode_t mask = umask(~mode & 0777);
    const int listener = listen_at((struct sockaddr *)&address, sizeof(address));
    umask(mask);
    return listener >= 0
               ? listener
               : problem_set_errno(problem, "cannot listen on %s", text_excerpt(path).text);
}
