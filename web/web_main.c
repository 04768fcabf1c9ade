#include <inttypes.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/cli/arguments.h"
#include "common/cli/terminal.h"
#include "common/units.h"
#include "web/http/http_server.h"
#include "web/http/listen_socket.h"
#include "web/job/site_programs.h"

static const char help[] =
    "Usage: conduct web [--port N | --socket PATH] [OPTION...]\n"
    "\n"
    "Serves a page on which you write, check, submit and follow jobs, until it is stopped. It "
    "acts\n"
    "as you, and only for whoever has the link that it prints, or for the site's proxy.\n"
    "\n"
    "  --port N           listen on this port of 127.0.0.1, instead of any free one\n"
    "  --socket PATH      listen on a Unix socket, or take the one that systemd passes\n"
    "  --proxy-user NAME  with --socket: the user of the site's authenticating proxy\n"
    "  --jobs-dir DIR     where each job gets its folder, instead of ~/conduct-jobs\n"
    "  --max-upload SIZE  the largest file that can be uploaded, instead of 1G\n"
    "\n"
    "Example, from your own computer:\n"
    "  ssh -t -L 8642:127.0.0.1:8642 CLUSTER conduct web --port 8642\n";

struct options {
    const char *port, *socket, *proxy_user, *jobs_dir, *max_upload;
};

static int read_options(const struct options *options, struct http_server *server, int *port,
                        struct problem *problem)
{
    const struct passwd *proxy = options->proxy_user ? getpwnam(options->proxy_user) : NULL;
    int64_t number = 0;

    if (options->port && options->socket)
        return problem_set(problem, "choose --port or --socket, not both");
    if (options->proxy_user && !options->socket)
        return problem_set(problem, "--proxy-user needs --socket: a port does not tell who calls");
    if (options->proxy_user && !proxy)
        return problem_set(problem, "--proxy-user: there is no user %s",
                           text_excerpt(options->proxy_user).text);
    if (options->port && (units_parse_integer(options->port, &number, NULL) < 0 || number < 0 ||
                          number > UINT16_MAX))
        return problem_set(problem, "--port takes a number up to 65535");
    if (units_parse_size(options->max_upload, &server->account.upload_most, problem) < 0)
        return problem_set(problem, "--max-upload: %s", problem->text);
    server->guard.proxy_uid = proxy ? proxy->pw_uid : GUARD_NOBODY;
    *port = (int)number;
    return 0;
}

static const char *new_token(struct arena *arena)
{
    uint64_t random[2];

    if (getrandom(random, sizeof(random), 0) != sizeof(random))
        return NULL;
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
}

static void complain_of_programs(const struct web_account *account)
{
    struct problem_list problems = {0};
    struct settings_file *file = web_account_settings(account, &problems);

    if (file)
        json_object_put(site_programs(file, &problems));
    for (size_t i = 0; i < problems.count; i++)
        terminal_complain("%s", problems.items[i].text);
    problem_list_clear(&problems);
    settings_destroy(file);
}

/* The token follows a '#', so a browser keeps it out of every request's address. */
static void print_link(const struct http_server *server, int port)
{
    printf("Open this link. Keep it to yourself: whoever has it can act as %s.\n\n"
           "  http://127.0.0.1:%d/#token=%s\n\n"
           "From another computer, first run: ssh -N -L %d:127.0.0.1:%d THIS-HOST\n"
           "Ctrl-C stops the page. Jobs go on.\n",
           server->account.user, port, server->guard.token, port, port);
}

static int serve(const struct options *options, struct arena *arena, struct problem *problem)
{
    struct http_server server = {0};
    bool made_socket = false;
    sigset_t stops;
    int port = 0;

    if (read_options(options, &server, &port, problem) < 0)
        return -1;
    if (geteuid() == 0)
        return problem_set(problem,
                           "the page acts as whoever runs it, so run it as a user, not root");
    if (web_account_load(&server.account, options->jobs_dir, arena, problem) < 0)
        return -1;
    server.guard.user = server.account.user;
    server.guard.uid = geteuid();
    if (!options->socket && !(server.guard.token = new_token(arena)))
        return problem_set_errno(problem, "cannot make a token");
    complain_of_programs(&server.account);

    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);

    const int listener = options->socket
                             ? listen_on_path(options->socket, options->proxy_user ? 0660 : 0600,
                                              &made_socket, problem)
                             : listen_on_port(&port, problem);
    if (listener < 0 || http_server_start(&server, listener, problem) < 0)
        return -1;
    if (options->socket)
        printf("Serving the page of %s on %s\n", server.account.user, options->socket);
    else
        print_link(&server, port);
    fflush(stdout);

    sigwait(&stops, &(int){0});
    if (made_socket)
        unlink(options->socket);

    /* A second signal need not wait for a submission that hangs. */
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL);
    http_server_stop(&server);
    return 0;
}

int main(int argc, char **argv)
{
    struct options options = {.max_upload = "1G"};
    const struct flag flags[] = {
        {"--port", .value = &options.port},
        {"--socket", .value = &options.socket},
        {"--proxy-user", .value = &options.proxy_user},
        {"--jobs-dir", .value = &options.jobs_dir},
        {"--max-upload", .value = &options.max_upload},
    };
    struct arena arena = {0};
    struct problem problem;

    argv[0] = "web";
    arguments_parse(argc, argv, &(struct syntax){help, 0, flags, COUNT_OF(flags), 0});

    const int status =
        serve(&options, &arena, &problem) == 0 ? STATUS_YES : terminal_complain("%s", problem.text);
    arena_free(&arena);
    return status;
}
