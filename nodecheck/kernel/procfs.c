#include "nodecheck/kernel/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/units.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"

#define PF_EXITING 0x4
#define PF_KTHREAD 0x200000

#define STAT_BYTES 1024
#define FILE_BYTES 16384
#define SYSTEM_FILE_MOST (64 * MIB)

/* The fields of stat, as proc(5) numbers them. */
enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
};

bool procfs_read_system(const char *root, const char *file, struct text *content)
{
    char path[PATH_MAX];

    FIXED_PRINTF(path, "%s/%s", root, file);
    return file_read(path, SYSTEM_FILE_MOST, content, NULL) == 0;
}

static int open_file(struct proc_thread thread, const char *file, int flags)
{
    char path[96];

    if (thread.tid)
        FIXED_PRINTF(path, "%" PRId64 "/task/%" PRId64 "/%s", thread.pid, thread.tid, file);
    else
        FIXED_PRINTF(path, "%" PRId64 "/%s", thread.pid, file);
    return openat(thread.root, path, O_RDONLY | O_CLOEXEC | flags);
}

bool procfs_read(struct proc_thread thread, const char *file, char *content, size_t size)
{
    int fd = open_file(thread, file, 0);
    /* The kernel makes each of these files in one piece. */
    ssize_t length = fd < 0 ? -1 : read(fd, content, size - 1);

    if (fd >= 0)
        close(fd);
    content[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static int64_t ticks_to_ms(int64_t ticks)
{
    const int64_t tick_ms = SECOND_MS / sysconf(_SC_CLK_TCK);

    return ticks < INT64_MAX / 2 / tick_ms ? ticks * tick_ms : 0;
}

bool procfs_parse_stat(const char *content, struct thread_stat *stat)
{
    /* The name may hold anything, brackets and line ends too. */
    const char *name = strchr(content, '(');
    const char *cursor = name ? strrchr(name, ')') : NULL;
    int64_t fields[STAT_START_TIME + 1] = {0};

    *stat = (struct thread_stat){0};
    if (!cursor || cursor[1] != ' ' || !cursor[2])
        return false;
    FIXED_PRINTF(stat->name, "%.*s", (int)(cursor - name - 1), name + 1);
    stat->state = cursor[2];
    cursor += 2;
    for (int i = STAT_PARENT; i <= STAT_START_TIME && (cursor = strchr(cursor, ' ')); i++) {
        cursor++;
        string_number(&cursor, &fields[i]);
    }
    stat->parent = fields[STAT_PARENT];
    stat->threads = fields[STAT_THREADS];
    stat->exiting = fields[STAT_FLAGS] & PF_EXITING;
    stat->of_kernel = fields[STAT_FLAGS] & PF_KTHREAD;
    stat->cpu_ms = ticks_to_ms(fields[STAT_USER_TIME] + fields[STAT_SYSTEM_TIME]);
    stat->started_ms = ticks_to_ms(fields[STAT_START_TIME]);
    return true;
}

bool procfs_stat(struct proc_thread thread, struct thread_stat *stat)
{
    char content[STAT_BYTES];

    procfs_read(thread, "stat", content, sizeof content);
    return procfs_parse_stat(content, stat);
}

static int64_t number_of(const char *content, const char *key)
{
    const char *value = string_after(content, key);
    int64_t number = 0;

    string_number(&value, &number);
    return number;
}

static bool has_sigkill(const char *content, const char *key)
{
    return strtoull(string_after(content, key), NULL, 16) & (1U << (SIGKILL - 1));
}

/* Each key starts with a line end. The kernel escapes those in the name, which comes first. */
bool procfs_parse_status(const char *content, struct thread_status *status)
{
    const char *name = content;

    *status = (struct thread_status){
        .state = *string_after(content, "\nState:"),
        .uid = number_of(content, "\nUid:"),
        .killed = has_sigkill(content, "\nSigPnd:") || has_sigkill(content, "\nShdPnd:"),
        .switches = number_of(content, "\nvoluntary_ctxt_switches:") +
                    number_of(content, "\nnonvoluntary_ctxt_switches:"),
    };
    if (string_skip(&name, "Name:\t"))
        FIXED_PRINTF(status->name, "%.*s", (int)strcspn(name, "\n"), name);
    return status->state != '\0';
}

bool procfs_status(struct proc_thread thread, struct thread_status *status)
{
    char content[FILE_BYTES];

    procfs_read(thread, "status", content, sizeof content);
    return procfs_parse_status(content, status);
}

int64_t procfs_owner(struct proc_thread process)
{
    char name[24];
    struct stat status;

    FIXED_PRINTF(name, "%" PRId64, process.pid);
    return fstatat(process.root, name, &status, 0) == 0 ? (int64_t)status.st_uid : -1;
}

void procfs_stack(struct proc_thread thread, struct kernel_stack *stack)
{
    char content[FILE_BYTES];
    char *rest = content;

    *stack = (struct kernel_stack){0};
    procfs_read(thread, "stack", content, sizeof content);
    while (rest)
        stack_add_line(stack, strsep(&rest, "\n"));
    if (!*stack->frames && procfs_read(thread, "wchan", content, sizeof content))
        stack_add_wchan(stack, content);
}

DIR *procfs_open_folder(struct proc_thread thread, const char *name)
{
    int fd = open_file(thread, name, O_DIRECTORY);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);

    if (fd >= 0 && !folder)
        close(fd);
    return folder;
}

int64_t procfs_next_number(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        int64_t number;

        if (string_number(&name, &number) && *name == '\0')
            return number;
    }
    return -1;
}

/* Reads the link and never follows it: the file may be on a dead mount. */
static bool is_gpu(DIR *descriptors, const char *name)
{
    char target[32] = "";
    const char *cursor = target;

    return readlinkat(dirfd(descriptors), name, target, sizeof target - 1) > 0 &&
           string_skip(&cursor, "/dev/nvidia") &&
           (ascii_is_digit(*cursor) || strcmp(cursor, "-uvm") == 0);
}

bool procfs_holds_gpu(struct proc_thread thread)
{
    DIR *descriptors = procfs_open_folder(thread, "fd");
    bool holds = false;

    if (!descriptors)
        return false;
    for (const struct dirent *entry; !holds && (entry = readdir(descriptors));)
        holds = is_gpu(descriptors, entry->d_name);
    closedir(descriptors);
    return holds;
}
