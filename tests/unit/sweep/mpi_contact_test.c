#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sweep/measure/mpi_contact.h"
#include "tests/unit/support/testing.h"

static int listener;
static struct sockaddr_in server;

static int offer_pmix(void **state)
{
    socklen_t length = sizeof(server);
    char uri[64];

    (void)state;
    server = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&server, length), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&server, &length), 0);
    (void)snprintf(uri, sizeof(uri), "pmix-server.7;tcp4://127.0.0.1:%d", ntohs(server.sin_port));
    return setenv("PMIX_SERVER_URI4", uri, true);
}

static int close_listener(void **state)
{
    (void)state;
    return close(listener);
}

static void connect_and_close(void)
{
    const int client = socket(AF_INET, SOCK_STREAM, 0);

    assert_int_equal(connect(client, (struct sockaddr *)&server, sizeof(server)), 0);

    const int accepted = accept(listener, NULL, NULL);
    close(client);
    close(accepted);
}

static void a_connection_from_before_the_rank_is_no_contact(void **state)
{
    struct mpi_contact contact;

    (void)state;
    connect_and_close();
    mpi_contact_watch(&contact);
    assert_true(mpi_contact_missed(&contact));
}

static void a_new_connection_is_contact_even_once_closed(void **state)
{
    struct mpi_contact contact;

    (void)state;
    connect_and_close();
    mpi_contact_watch(&contact);
    connect_and_close();
    assert_false(mpi_contact_missed(&contact));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_connection_from_before_the_rank_is_no_contact),
        cmocka_unit_test(a_new_connection_is_contact_even_once_closed),
    };

    return cmocka_run_group_tests(tests, offer_pmix, close_listener);
}
