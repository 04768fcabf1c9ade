#include "job_submit/recorder/log_output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "joblog/log_line.h"

#define LOG_MODE 0640
#define OPEN_FLAGS (O_RDWR | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)
#define IDLE_CAPACITY MIB

static const char cluster_start[] = LINE_START("cluster");

bool log_output_add(struct log_output *output, struct text *line, size_t most)
{
    struct text *backlog = &output->backlog;
    const size_t length = backlog->length;

    if (!line->failed && length < most)
        text_add_bytes(backlog, line->data, line->length);
    backlog->failed = false;
    text_reset(line);
    output->dropped += backlog->length == length;
    return backlog->length > length;
}

static bool is_cluster_line(const char *line)
{
    return strncmp(line, cluster_start, sizeof(cluster_start) - 1) == 0;
}

/* Gives the length of the whole lines that were written, and takes back the rest. */
static size_t write_lines(int fd, const char *lines, size_t length)
{
    const size_t done = file_write(fd, lines, length);
    const int error = errno;
    const char *last_end = memrchr(lines, '\n', done);
    const size_t whole = last_end ? (size_t)(last_end + 1 - lines) : 0;
    const off_t end = whole < done ? lseek(fd, 0, SEEK_CUR) : 0;
    struct stat status;

    if (end > 0 && fstat(fd, &status) == 0 && status.st_size == end)
        (void)!ftruncate(fd, end - (off_t)(done - whole));
    errno = error;
    return whole;
}

static void forget_written(struct log_output *output, size_t length)
{
    struct text *backlog = &output->backlog;
    const char *end = backlog->data + length;

    for (const char *line = backlog->data, *next; line < end; line = next) {
        next = strchr(line, '\n') + 1;
        if (is_cluster_line(line)) {
            text_reset(&output->head);
            text_add_bytes(&output->head, line, (size_t)(next - line));
        }
    }
    memmove(backlog->data, end, backlog->length - length);
    text_truncate(backlog, backlog->length - length);
    if (backlog->length == 0 && backlog->capacity > IDLE_CAPACITY)
        text_free(backlog);
}

/* Ends a line that a crash tore, and says which cluster the following lines are about. */
static int resume(const struct log_output *output, int fd, off_t size)
{
    const struct text *head = &output->head;
    char last = '\n';

    if (size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n' &&
        file_write(fd, "\n", 1) < 1)
        return -1;
    if (head->length == 0 || is_cluster_line(output->backlog.data))
        return 0;
    return write_lines(fd, head->data, head->length) == head->length ? 0 : -1;
}

static int append(struct log_output *output, int fd)
{
    const size_t length = output->backlog.length;
    struct stat status;

    if (fstat(fd, &status) < 0)
        return -1;
    const bool is_as_left = status.st_ino == output->left.st_ino &&
                            status.st_dev == output->left.st_dev &&
                            status.st_size == output->left.st_size && status.st_size > 0;
    if (!is_as_left && (resume(output, fd, status.st_size) < 0 || fstat(fd, &status) < 0))
        return -1;
    const size_t written = write_lines(fd, output->backlog.data, length);
    const int error = errno;

    output->left = status;
    output->left.st_size += (off_t)written;
    if (written > 0)
        forget_written(output, written);
    errno = error;
    return written == length ? 0 : -1;
}

int log_output_flush(struct log_output *output, const char *path, struct problem *problem)
{
    if (output->backlog.length == 0)
        return 0;
    const int fd = open(path, OPEN_FLAGS | O_CREAT, LOG_MODE);
    const int result = fd < 0 ? -1 : append(output, fd);

    if (result < 0)
        problem_set_errno(problem, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    return result;
}

void log_output_sync(const char *path)
{
    const int fd = open(path, OPEN_FLAGS);

    if (fd < 0)
        return;
    fdatasync(fd);
    close(fd);
}

void log_output_free(struct log_output *output)
{
    text_free(&output->backlog);
    text_free(&output->head);
}
