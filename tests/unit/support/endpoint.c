#include "tests/unit/support/endpoint.h"

#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/deadline.h"
#include "tests/unit/support/testing.h"

static pid_t server;

const char *endpoint_start(const char *pem)
{
    setenv("no_proxy", "*", 1);
    const char *arguments[] = {
        "python3", "-IS", "tests/webhook.py", scratch_path("endpoint"), pem ? "--tls" : NULL,
        pem,       NULL,
    };
    assert_int_equal(posix_spawnp(&server, "python3", NULL, NULL, (char **)arguments, environ), 0);

    struct deadline deadline = deadline_in(30000);
    while (!scratch_read("endpoint/url") && deadline_left_ms(deadline) > 0)
        poll(NULL, 0, 5);
    char *url = (char *)scratch_read("endpoint/url");
    assert_non_null(url);
    return strsep(&url, "\n");
}

void endpoint_answer(const char *answers)
{
    scratch_write("endpoint/answer", answers);
}

const char *endpoint_requests(void)
{
    return scratch_read("endpoint/requests");
}

const char *endpoint_bodies(void)
{
    return scratch_read("endpoint/bodies");
}

void endpoint_stop(void)
{
    if (server > 0 && kill(server, SIGKILL) == 0)
        waitpid(server, NULL, 0);
    server = 0;
}

int endpoint_teardown(void **state)
{
    endpoint_stop();
    return scratch_teardown(state);
}
