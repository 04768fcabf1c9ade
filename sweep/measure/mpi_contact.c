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

/*
 * Notes the connections to the PMIx server's port, and tells whether there can be a new one. The
 * kernel lists a closed connection for another minute, even if the port had another server then.
 */
static bool note_connections(struct mpi_contact *contact)
{
    FILE *sockets = fopen("/proc/net/tcp", "re");
    bool has_new = sockets == NULL;
    char port[16];
    char line[256];

    (void)snprintf(port, sizeof(port), ":%04X ", (unsigned)contact->pmix_port);
    while (sockets && fgets(line, sizeof(line), sockets)) {
        char ends[sizeof("0100007F:9CBB 0100007F:B26E ")] = "";

        if (sscanf(line, "%*s %28c", ends) == 1 && strstr(ends, port) && !strstr(ends, ":0000 ") &&
            !strstr(text_string(&contact->connections), ends)) {
            text_add(&contact->connections, ends);
            has_new = true;
        }
    }
    if (sockets)
        fclose(sockets);
    return has_new;
}

void mpi_contact_watch(struct mpi_contact *contact)
{
    *contact = (struct mpi_contact){.pmi_poll = watch_pmi(getenv("PMI_FD")),
                                    .pmix_port = find_pmix_port()};
    if (contact->pmix_port > 0)
        note_connections(contact);
}

bool mpi_contact_missed(struct mpi_contact *contact)
{
    struct epoll_event event;
    bool missed = contact->pmi_poll >= 0 || contact->pmix_port > 0;

    if (contact->pmi_poll >= 0) {
        missed = epoll_wait(contact->pmi_poll, &event, 1, 0) == 0;
        close(contact->pmi_poll);
    }
    missed = missed && (contact->pmix_port == 0 || !note_connections(contact));
    text_free(&contact->connections);
    return missed;
}
