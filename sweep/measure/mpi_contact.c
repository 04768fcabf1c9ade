#include "sweep/measure/mpi_contact.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

/*
 * PMI is spoken over an inherited socket. That is always writable, but signals so afresh each
 * time that the launcher takes a message from it.
 */
static int watch_pmi(const char *socket)
{
    struct epoll_event event = {.events = EPOLLOUT | EPOLLET};
    const int poll = socket ? epoll_create1(EPOLL_CLOEXEC) : -1;

    if (poll < 0)
        return -1;
    if (epoll_ctl(poll, EPOLL_CTL_ADD, (int)strtol(socket, NULL, 10), &event) < 0) {
        close(poll);
        return -1;
    }
    epoll_wait(poll, &event, 1, 0);
    return poll;
}

/* From such as PMIX_SERVER_URI4=pmix-server.7;tcp4://127.0.0.1:40123. */
static int find_pmix_port(void)
{
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "PMIX_SERVER_URI", strlen("PMIX_SERVER_URI")) == 0 &&
            strstr(*variable, ";tcp4://"))
            return (int)strtol(strrchr(*variable, ':') + 1, NULL, 10);
    return 0;
}

struct mpi_contact mpi_contact_watch(void)
{
    return (struct mpi_contact){watch_pmi(getenv("PMI_FD")), find_pmix_port()};
}

/* Each launch has its own port, and the kernel lists a closed connection for another minute. */
static bool port_was_unused(int port)
{
    FILE *sockets = fopen("/proc/net/tcp", "re");
    bool unused = sockets != NULL;
    char wanted[16];
    char line[256];

    (void)snprintf(wanted, sizeof(wanted), "%04X", (unsigned)port);
    while (unused && fgets(line, sizeof(line), sockets)) {
        char local[5];
        char remote[5];

        if (sscanf(line, "%*s %*8s:%4s %*8s:%4s", local, remote) == 2 &&
            strcmp(remote, "0000") != 0)
            unused = strcmp(local, wanted) != 0 && strcmp(remote, wanted) != 0;
    }
    if (sockets)
        fclose(sockets);
    return unused;
}

bool mpi_contact_missed(struct mpi_contact contact)
{
    struct epoll_event event;
    bool missed = contact.pmi_poll >= 0 || contact.pmix_port > 0;

    if (contact.pmi_poll >= 0) {
        missed = epoll_wait(contact.pmi_poll, &event, 1, 0) == 0;
        close(contact.pmi_poll);
    }
    return missed && (contact.pmix_port == 0 || port_was_unused(contact.pmix_port));
}
