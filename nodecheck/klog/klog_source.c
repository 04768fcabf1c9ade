#include "nodecheck/klog/klog_source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/klog.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/klog/klog_line.h"
#include "nodecheck/klog/klog_text.h"

#define KMSG_DEVICE makedev(1, 11)
#define FINGERPRINT_BYTES 512
#define CHUNK_BYTES 65536
#define TAIL_BYTES 4096
#define SYSLOG_ACTION_READ_ALL 3

static void read_record(char *record, struct klog_reading *reading)
{
    /* Line ends inside the message are escaped, so the first one ends it. */
    *strchrnul(record, '\n') = '\0';

    const struct klog_line line = klog_line_parse(record);

    if (line.sequence < reading->cursor.sequence)
        return;
    if (reading->cursor.sequence > 0)
        reading->lost += line.sequence - reading->cursor.sequence;
    reading->cursor.sequence = line.sequence + 1;
    reading->messages++;
    if (!line.from_user_space)
        klog_events_read(&reading->events, line.message);
}

/* Of the last few messages. 0 if they cannot be read, or have no times to tell repeats apart. */
static int64_t kmsg_fingerprint(void)
{
    char tail[TAIL_BYTES + 1] = "";
    const int length = klogctl(SYSLOG_ACTION_READ_ALL, tail, TAIL_BYTES);

    return length > 0 && string_starts_with(strchrnul(tail, '>'), ">[") &&
                   memchr(tail, '.', strcspn(tail, "]"))
               ? string_hash(tail, length)
               : 0;
}

/*
 * The device gives a record for each read, and cannot seek to a sequence number. That makes
 * thousands of reads, so they are spared while the log has not grown.
 */
static int read_kmsg(int fd, const char *path, struct klog_reading *reading,
                     struct problem *problem)
{
    const int64_t tail = kmsg_fingerprint();
    char record[KLOG_LINE_MAX + 1];
    ssize_t length;

    reading->is_kernel_log = true;
    if (tail && tail == reading->cursor.fingerprint && reading->cursor.sequence > 0)
        return 0;
    reading->cursor.fingerprint = tail;
    fcntl(fd, F_SETFL, O_NONBLOCK);
    /* EPIPE says that a flood has overtaken us, which the sequence numbers show too. */
    while ((length = read(fd, record, KLOG_LINE_MAX)) > 0 || (length < 0 && errno == EPIPE)) {
        if (length > 0) {
            record[length] = '\0';
            read_record(record, reading);
        }
    }
    if (length < 0 && errno != EAGAIN)
        return problem_set_errno(problem, "cannot read %s", path);
    klog_events_finish(&reading->events);
    return 0;
}

static int64_t fingerprint(int fd, int64_t offset)
{
    char bytes[FINGERPRINT_BYTES];
    size_t length = offset < FINGERPRINT_BYTES ? (size_t)offset : FINGERPRINT_BYTES;

    if (pread(fd, bytes, length, offset - (int64_t)length) != (ssize_t)length)
        return 0;
    return string_hash(bytes, length);
}

static int read_text(int fd, const char *path, struct klog_reading *reading,
                     struct problem *problem)
{
    struct klog_cursor *cursor = &reading->cursor;
    struct klog_text text = {.events = &reading->events};
    char chunk[CHUNK_BYTES];
    ssize_t length;

    if (cursor->offset <= 0 || fingerprint(fd, cursor->offset) != cursor->fingerprint ||
        lseek(fd, cursor->offset, SEEK_SET) < 0)
        cursor->offset = 0;
    while ((length = read(fd, chunk, sizeof chunk)) > 0) {
        const char *format = cursor->offset == 0 ? klog_text_other_format(chunk, length) : NULL;

        if (format)
            return problem_set(problem,
                               "%s is %s, not the plain text of dmesg, journalctl -k or syslog",
                               path, format);
        klog_text_add(&text, chunk, length);
        cursor->offset += length;
    }
    if (length < 0)
        return problem_set_errno(problem, "cannot read %s", path);
    cursor->offset -= (int64_t)klog_text_finish(&text);
    cursor->fingerprint = fingerprint(fd, cursor->offset);
    reading->messages = text.lines;
    reading->is_kernel_log = text.kernel_lines > 0 && text.kernel_lines >= text.binary_lines;
    reading->unreadable_line = text.unreadable_line;
    return 0;
}

int klog_source_read(int fd, const char *path, struct klog_reading *reading,
                     struct problem *problem)
{
    struct stat status;

    if (fstat(fd, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == KMSG_DEVICE)
        return read_kmsg(fd, path, reading, problem);
    return read_text(fd, path, reading, problem);
}
