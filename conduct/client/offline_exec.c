#include "conduct/client/offline_exec.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_ARGUMENT (offsetof(struct seccomp_data, args) + (BYTE_ORDER == BIG_ENDIAN ? 4 : 0))

/* If one of our standard streams is closed, a file must not take its number: become() would replace
 * it. */
static int create_file(void)
{
    const int first = memfd_create("conduct", 0);

    if (first < 0 || first > STDERR_FILENO)
        return first;

    const int file = fcntl(first, F_DUPFD, STDERR_FILENO + 1);
    close(first);
    return file;
}

int offline_exec_file(struct slice content, struct problem *problem)
{
    const int file = create_file();

    if (file >= 0 && pwrite(file, content.start, content.length, 0) == (ssize_t)content.length)
        return file;
    problem_set_errno(problem, "cannot make a file in memory");
    if (file >= 0)
        close(file);
    return -1;
}

/* Local sockets stay, for the name service. Callers have a second barrier, for lack of seccomp. */
static void forbid_network(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, FIRST_ARGUMENT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_UNIX, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {COUNT_OF(steps), steps};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

static _Noreturn void become(const struct offline_exec *run, const int streams[3])
{
    for (int i = run->input ? 0 : 1; i < 3; i++)
        dup2(streams[i], i);
    forbid_network();
    execve(run->path, (char *const *)run->argv, (char *const *)run->env);
    perror(run->path);
    _exit(127);
}

static void collect(int file, struct text *text)
{
    char block[16384];
    ssize_t length;

    while ((length = pread(file, block, sizeof(block), (off_t)text->length)) > 0 && !text->failed)
        text_add_bytes(text, block, (size_t)length);
}

static int run_with(struct offline_exec *run, const int streams[3], struct problem *problem)
{
    const pid_t child = fork();

    if (child == 0)
        become(run, streams);
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &run->status, 0)) < 0)
        return problem_set_errno(problem, "cannot run %s", run->path);
    collect(streams[STDOUT_FILENO], &run->output);
    collect(streams[STDERR_FILENO], &run->errors);
    return run->output.failed || run->errors.failed ? problem_set(problem, "out of memory") : 0;
}

int offline_exec_run(struct offline_exec *run, struct problem *problem)
{
    int streams[3];
    int result = 0;

    for (int i = 0; i < 3; i++)
        if ((streams[i] = offline_exec_file(slice_of(i == 0 ? run->input : NULL), problem)) < 0)
            result = -1;
    if (result == 0)
        result = run_with(run, streams, problem);
    for (int i = 0; i < 3; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return result;
}
