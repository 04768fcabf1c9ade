#include "sweep/base/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/ascii.h"
#include "common/slice.h"
#include "sweep/base/interrupt.h"
#include "sweep/base/must.h"

static bool is_executable(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *program_find(const char *name)
{
    struct slice folders = slice_of(getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin");
    struct slice folder;
    struct text path = {0};

    if (strchr(name, '/'))
        return is_executable(name) ? must(strdup(name)) : NULL;
    while (slice_next(&folders, ":", &folder)) {
        text_reset(&path);
        text_printf(&path, "%.*s/%s", (int)folder.length, folder.start, name);
        if (is_executable(text_string(&path)))
            return must(text_take(&path));
    }
    text_free(&path);
    return NULL;
}

const char *program_self(void)
{
    static char path[PATH_MAX];

    if (!*path && readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
        exit(terminal_complain("cannot find this program's own file: %s", strerror(errno)));
    return path;
}

static int start(char *const *argv, struct program_setup setup, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, setup.group == GROUP_SHARED ? 0 : POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&actions);
    if (setup.input < 0)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    else
        posix_spawn_file_actions_adddup2(&actions, setup.input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, setup.output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, setup.errors, STDERR_FILENO);

    const int error = posix_spawnp(pid, argv[0], &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

int program_run(char *const *argv, struct program_setup setup, struct rusage *usage,
                struct problem *problem)
{
    const int earlier = interrupt_signal(); /* what runs after it is the cleaning up */
    pid_t pid;
    int status;

    if ((errno = start(argv, setup, &pid)) != 0)
        return problem_set_errno(problem, "cannot run %s", text_excerpt(argv[0]).text);

    const pid_t target = setup.group == GROUP_SHARED ? pid : -pid;
    interrupt_forward_to(target);
    if (interrupt_signal() != earlier)
        kill(target, SIGTERM);
    if (wait4(pid, &status, 0, usage) < 0)
        status = problem_set_errno(problem, "cannot wait for %s", text_excerpt(argv[0]).text);
    interrupt_forward_to(0);
    if (setup.group == GROUP_KILLED)
        kill(target, SIGKILL);
    return status;
}

int program_buffer(const char *bytes, size_t length, struct problem *problem)
{
    const int buffer = memfd_create("conduct-sweep", MFD_CLOEXEC);

    if (buffer >= 0 && pwrite(buffer, bytes, length, 0) == (ssize_t)length)
        return buffer;
    problem_set_errno(problem, "cannot make a file in memory");
    if (buffer >= 0)
        close(buffer);
    return -1;
}

void program_drain(int buffer, struct text *text)
{
    char block[8192];
    ssize_t length;

    if (buffer < 0)
        return;
    for (off_t at = 0; text && (length = pread(buffer, block, sizeof(block), at)) > 0; at += length)
        text_add_bytes(text, block, (size_t)length);
    close(buffer);
}

static void quote_failure(const char *tool, const struct text *said, struct problem *problem)
{
    struct text line = {0};
    size_t length = said->length;

    while (length > 0 && ascii_is_space(said->data[length - 1]))
        length--;
    text_add_printable(&line, text_string(said), length, sizeof(problem->text));
    problem_set(problem, "%s failed%s%s", tool, length > 0 ? ": " : "", text_string(&line));
    text_free(&line);
}

int program_ask(char *const *argv, int input, struct text *output, struct text *errors,
                struct problem *problem)
{
    const struct program_setup setup = {input, program_buffer("", 0, problem),
                                        program_buffer("", 0, problem), GROUP_OWN};
    const int status =
        setup.output < 0 || setup.errors < 0 ? -1 : program_run(argv, setup, NULL, problem);
    struct text said = {0};

    program_drain(setup.output, output);
    program_drain(setup.errors, &said);
    if (status > 0)
        quote_failure(argv[0], &said, problem);
    if (errors)
        text_add(errors, text_string(&said));
    text_free(&said);
    return status == 0 ? 0 : -1;
}
