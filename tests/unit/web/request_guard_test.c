#include "common/problem.h"
#include "tests/unit/support/testing.h"
#include "web/http/request_guard.h"

enum {
    ANA = 1000,
    PROXY = 33
};

struct example {
    const char *refusal; /* or "" */
    const char *host, *origin, *token, *remote_user;
    uid_t peer;
};

static void check(const struct request_guard *guard, const struct example *examples, size_t count)
{
    for (const struct example *it = examples; it < examples + count; it++) {
        const char *refusal = request_guard_refusal(
            guard, &(struct guarded_request){it->host, it->origin, it->token, it->remote_user,
                                             it->peer, false});

        if (strcmp(refusal ? refusal : "", it->refusal) != 0)
            fail_msg("example %d: \"%s\"", (int)(it - examples), refusal ? refusal : "");
    }
}

static void a_port_wants_its_own_name_and_the_token(void **state)
{
    static const struct example examples[] = {
        {"", "127.0.0.1:80", NULL, "secret", NULL, 0},
        {"", "LocalHost:9", "http://localhost:9", "secret", NULL, 0},
        {"", "[::1]", NULL, "secret", NULL, 0},
        {"host", NULL, NULL, "secret", NULL, 0},
        {"host", "localhost.example", NULL, "secret", NULL, 0},
        {"host", "localhost:80@example", NULL, "secret", NULL, 0},
        {"host", "127.0.0.1.example:80", NULL, "secret", "ana", GUARD_NOBODY},
        {"origin", "localhost:9", "null", "secret", NULL, 0},
        {"origin", "localhost:9", "http://localhost:99", "secret", NULL, 0},
        {"token", "localhost", NULL, NULL, "ana", ANA},
        {"token", "localhost", NULL, "", NULL, 0},
        {"token", "localhost", NULL, "secre", NULL, 0},
        {"token", "localhost", NULL, "secrets", NULL, 0},
    };

    (void)state;
    check(&(struct request_guard){"secret", "ana", ANA, GUARD_NOBODY}, examples,
          COUNT_OF(examples));
}

static void a_socket_wants_its_owner_or_the_proxy_speaking_for_them(void **state)
{
    static const struct example examples[] = {
        {"", "site", "https://site", "none", "ana", PROXY},
        {"", "localhost", NULL, "none", NULL, ANA},
        {"peer", "site", NULL, "none", "ana", ANA + 1},
        {"peer", "site", NULL, "none", "ana", 0},
        {"user", "site", NULL, "none", "Ana", PROXY},
        {"user", "site", NULL, "none", NULL, PROXY},
        {"host", "site", NULL, "none", "ana", ANA},
        {"origin", "site", "https://site.example", "none", "ana", PROXY},
        {"token", "site", NULL, NULL, "ana", PROXY},
    };
    static const struct example unknown = {"peer", "site", NULL, "none", "ana", GUARD_NOBODY};

    (void)state;
    check(&(struct request_guard){NULL, "ana", ANA, PROXY}, examples, COUNT_OF(examples));
    check(&(struct request_guard){NULL, "ana", ANA, GUARD_NOBODY}, &unknown, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_port_wants_its_own_name_and_the_token),
        cmocka_unit_test(a_socket_wants_its_owner_or_the_proxy_speaking_for_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
