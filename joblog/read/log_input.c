#include "joblog/read/log_input.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_BYTES (256 * KIB)

struct log_input {
    const char *path;
    int fd;
    int error; /* of a read that failed */
    bool has_ended;
    const char *unpacker;
    pid_t child;
    size_t start, end; /* of what is read and not yet handed out */
    char bytes[];
};

/* Whatever logrotate was told to pack with is installed, which no library is sure to be. */
static const char *unpacker_for(int fd)
{
    static const struct {
        const char *magic, *program;
    } formats[] = {
        {"\037\213", "gzip"}, {"\3757zXZ", "xz"}, {"\050\265\057\375", "zstd"}, {"BZh", "bzip2"}};
    char start[8] = "";

    if (pread(fd, start, sizeof(start), 0) < 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (memcmp(start, formats[i].magic, strlen(formats[i].magic)) == 0)
            return formats[i].program;
    return NULL;
}

/* Puts the unpacker between the file and us. */
static int unpack(struct log_input *input, struct problem *problem)
{
    char *const arguments[] = {(char *)input->unpacker, "-dc", NULL};
    posix_spawn_file_actions_t actions;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return problem_set_errno(problem, "cannot unpack %s", input->path);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input->fd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error = posix_spawnp(&input->child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    close(input->fd);
    input->fd = ends[0];
    errno = error;
    return error ? problem_set_errno(problem, "cannot run %s on %s", input->unpacker, input->path)
                 : 0;
}

struct log_input *log_input_open(const char *path, struct problem *problem)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    const int fd =
        is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct log_input *input = fd < 0 ? NULL : malloc(sizeof(*input) + LOG_LINE_MOST + READ_BYTES);

    if (!input) {
        problem_set_errno(problem, "cannot read %s", path);
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    *input = (struct log_input){
        .path = is_stdin ? "standard input" : path, .fd = fd, .unpacker = unpacker_for(fd)};
    if (!input->unpacker || unpack(input, problem) == 0)
        return input;
    close(input->fd);
    free(input);
    return NULL;
}

static void read_more(struct log_input *input)
{
    const size_t kept = input->end - input->start > LOG_LINE_MOST ? 1 : input->end - input->start;

    if (input->end > kept)
        memmove(input->bytes, input->bytes + input->end - kept, kept);
    const ssize_t count = TEMP_FAILURE_RETRY(read(input->fd, input->bytes + kept, READ_BYTES));
    input->error = count < 0 ? errno : 0;
    input->has_ended = count <= 0;
    input->start = 0;
    input->end = kept + (count > 0 ? (size_t)count : 0);
}

char *log_input_next(struct log_input *input, size_t *length)
{
    while (input->start < input->end || !input->has_ended) {
        char *line = input->bytes + input->start;
        const char *end = memchr(line, '\n', input->end - input->start);

        if (!end && !input->has_ended) {
            read_more(input);
            continue;
        }
        *length = end ? (size_t)(end - line) : input->end - input->start;
        input->start += *length + (end != NULL);
        if (*length > 0)
            return line;
    }
    return NULL;
}

int log_input_close(struct log_input *input, struct problem *problem)
{
    int status = 0;
    int result = 0;

    close(input->fd);
    if (input->child)
        TEMP_FAILURE_RETRY(waitpid(input->child, &status, 0));
    if ((errno = input->error))
        result = problem_set_errno(problem, "cannot read %s", input->path);
    else if (status != 0)
        result =
            problem_set(problem, "%s could not unpack all of %s", input->unpacker, input->path);
    free(input);
    return result;
}
