#include "web/base/tool_run.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/deadline.h"

#define USUAL_SECONDS 10

/* Its three streams are files in memory, so that it never waits for us. */
enum {
    STREAM_COUNT = 3
};

static int start(const struct tool_run *run, const struct web_account *account, const int *streams,
                 pid_t *pid)
{
    const char *env[COUNT_OF(account->env) + 1] = {run->variable};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    memcpy(env + 1, account->env, sizeof(account->env));
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_init(&actions);

    int error = posix_spawn_file_actions_addchdir_np(&actions, run->folder ? run->folder : "/");
    for (int i = 0; i < STREAM_COUNT && error == 0; i++)
        error = posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (error == 0)
        error = posix_spawnp(pid, run->argv[0], &actions, &attributes, (char *const *)run->argv,
                             (char *const *)(run->variable ? env : env + 1));
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static bool ends_by(pid_t pid, struct deadline deadline, int *status)
{
    for (int waited = 0; waitpid(pid, status, WNOHANG) == 0; waited++) {
        if (deadline_left_ms(deadline) == 0)
            return false;
        poll(NULL, 0, waited < 100 ? 2 : 50);
    }
    return true;
}

static void read_stream(int stream, struct text *text)
{
    char block[16384];
    ssize_t length;

    for (off_t at = 0; (length = pread(stream, block, sizeof(block), at)) > 0; at += length)
        text_add_bytes(text, block, (size_t)length);
}

static int run_on(struct tool_run *run, const struct web_account *account, const int *streams)
{
    const int64_t seconds = run->seconds > 0 ? run->seconds : USUAL_SECONDS;
    int status = -1;
    pid_t pid = 0;

    if ((errno = start(run, account, streams, &pid)) != 0) {
        text_printf(&run->errors, "cannot run %s: %s", run->argv[0], strerror(errno));
        return -1;
    }
    run->timed_out = !ends_by(pid, deadline_in(seconds * 1000), &status);
    if (run->timed_out) {
        /* One that hangs on a dead mount outlives even this, and is left behind. */
        kill(-pid, SIGKILL);
        ends_by(pid, deadline_in(1000), &status);
    }
    read_stream(streams[STDOUT_FILENO], &run->output);
    read_stream(streams[STDERR_FILENO], &run->errors);
    if (run->timed_out)
        text_printf(&run->errors, "%s gave no answer in %d s", run->argv[0], (int)seconds);
    return run->timed_out || run->output.failed || !WIFEXITED(status) ? -1 : WEXITSTATUS(status);
}

int tool_run(struct tool_run *run, const struct web_account *account)
{
    int streams[STREAM_COUNT];
    bool ready = true;
    int status = -1;

    for (int i = 0; i < STREAM_COUNT; i++)
        ready &= (streams[i] = memfd_create("conduct-web", MFD_CLOEXEC)) >= 0;
    if (ready && run->input.length > 0)
        ready = pwrite(streams[STDIN_FILENO], run->input.start, run->input.length, 0) ==
                (ssize_t)run->input.length;
    if (ready)
        status = run_on(run, account, streams);
    else
        text_printf(&run->errors, "cannot make a file in memory: %s", strerror(errno));
    for (int i = 0; i < STREAM_COUNT; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return status;
}

void tool_run_free(struct tool_run *run)
{
    text_free(&run->output);
    text_free(&run->errors);
}
