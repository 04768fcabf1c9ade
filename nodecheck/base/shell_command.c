#include "nodecheck/base/shell_command.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/ascii.h"
#include "common/deadline.h"
#include "common/file.h"
#include "common/units.h"
#include "nodecheck/base/fixed_string.h"

/* A script that has just signalled its helper has not left it behind. */
#define LINGER_MS 200
#define KILLING_MS 200

enum {
    WATCH_STDOUT,
    WATCH_STDERR,
    WATCH_CHILDREN,
    WATCH_COUNT
};

struct shell {
    pid_t pid;
    bool has_ended;
    struct pollfd watched[WATCH_COUNT];
    char starts[WATCH_CHILDREN][sizeof((struct shell_result *)NULL)->line]; /* of its two outputs */
    struct shell_result *result;
};

static _Noreturn void become(const char *command, char *const *environment, int out, int error)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setsid();
    dup2(out, STDOUT_FILENO);
    dup2(error, STDERR_FILENO);
    execle("/bin/sh", "sh", "-c", command, (char *)NULL, environment);
    _exit(127);
}

static int start(struct shell *shell, const char *command, char *const *environment)
{
    sigset_t sigchld;
    int out[2];
    int error[2];

    sigemptyset(&sigchld);
    sigaddset(&sigchld, SIGCHLD);
    sigprocmask(SIG_BLOCK, &sigchld, NULL);

    const int children = signalfd(-1, &sigchld, SFD_CLOEXEC);

    /* Its orphans become our children, even those that start a session of their own. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (children < 0 || pipe2(out, O_CLOEXEC) < 0 || pipe2(error, O_CLOEXEC) < 0 ||
        (shell->pid = fork()) < 0)
        return -1;
    if (shell->pid == 0)
        become(command, environment, out[1], error[1]);
    close(out[1]);
    close(error[1]);
    shell->watched[WATCH_STDOUT] = (struct pollfd){out[0], POLLIN, 0};
    shell->watched[WATCH_STDERR] = (struct pollfd){error[0], POLLIN, 0};
    shell->watched[WATCH_CHILDREN] = (struct pollfd){children, POLLIN, 0};
    return 0;
}

/* Waits for output or for a child's end, and takes it in. False if there was none. */
static bool watch(struct shell *shell, int64_t timeout_ms)
{
    static char bytes[65536 + 1];

    if (poll(shell->watched, WATCH_COUNT, (int)timeout_ms) <= 0)
        return false;
    for (int i = 0; i < WATCH_COUNT; i++) {
        if (!shell->watched[i].revents)
            continue;

        const ssize_t length = read(shell->watched[i].fd, bytes, sizeof bytes - 1);

        if (length <= 0) {
            shell->watched[i].fd = -1;
        } else if (i != WATCH_CHILDREN) {
            const size_t used = strlen(shell->starts[i]);

            bytes[length] = '\0';
            fixed_printf(shell->starts[i] + used, sizeof shell->starts[i] - used, "%s",
                         used ? bytes : ascii_skip_space(bytes));
            shell->result->output_bytes += length;
        }
    }
    return true;
}

/* Returns whether any child is still alive. */
static bool reap(struct shell *shell)
{
    pid_t pid;

    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == shell->pid) {
            shell->has_ended = true;
            shell->result->status = status;
        }
    }
    return pid == 0;
}

static bool is_flooding(const struct shell *shell)
{
    return shell->result->output_bytes > SHELL_OUTPUT_MOST_MIB * MIB;
}

/* The end of one generation makes the next our children. */
static void kill_all(struct shell *shell)
{
    const struct deadline deadline = deadline_in(KILLING_MS);
    struct text children = {0};

    while (reap(shell) && deadline_left_ms(deadline) > 0) {
        int64_t pid;

        kill(-shell->pid, SIGKILL);
        text_reset(&children);
        file_read("/proc/thread-self/children", MIB, &children, NULL);
        for (const char *next = text_string(&children); string_number(&next, &pid);
             string_skip(&next, " "))
            kill((pid_t)pid, SIGKILL);
        watch(shell, deadline_left_ms(deadline));
    }
    text_free(&children);
}

int shell_command_run(const char *command, char *const *environment, int64_t timeout_ms,
                      struct shell_result *result, struct problem *problem)
{
    struct deadline deadline = deadline_in(timeout_ms);
    struct shell shell = {.result = result};

    if (start(&shell, command, environment) < 0)
        return problem_set_errno(problem, "cannot start a shell");
    while (reap(&shell) && !shell.has_ended && !is_flooding(&shell) &&
           deadline_left_ms(deadline) > 0)
        watch(&shell, deadline_left_ms(deadline));
    if (shell.has_ended) {
        deadline = deadline_in(LINGER_MS);
        watch(&shell, 0);
        while (reap(&shell) && !is_flooding(&shell) && deadline_left_ms(deadline) > 0)
            watch(&shell, deadline_left_ms(deadline));
        result->left_children = reap(&shell);
    } else {
        result->end = is_flooding(&shell) ? SHELL_FLOODED : SHELL_TIMED_OUT;
    }
    kill_all(&shell);

    const char *output = shell.starts[*shell.starts[WATCH_STDOUT] ? WATCH_STDOUT : WATCH_STDERR];

    FIXED_PRINTF(result->line, "%.*s", (int)strcspn(output, "\r\n"), output);
    return 0;
}
