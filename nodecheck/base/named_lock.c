#include "nodecheck/base/named_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"

#define RETRY_MS 10

int named_lock_take(const char *path, const char *name, int64_t patience_ms)
{
    const struct flock byte = {
        .l_type = F_WRLCK,
        .l_start = string_hash(name, strlen(name)) % INT32_MAX,
        .l_len = 1,
    };
    const struct timespec pause = boot_clock_span(RETRY_MS);
    const int64_t deadline = boot_clock_now() + patience_ms;
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

    if (fd < 0)
        return LOCK_UNAVAILABLE;
    while (fcntl(fd, F_OFD_SETLK, &byte) < 0) {
        bool taken = errno == EAGAIN || errno == EACCES;

        if (!taken || boot_clock_now() >= deadline) {
            close(fd);
            return taken ? LOCK_TAKEN : LOCK_UNAVAILABLE;
        }
        nanosleep(&pause, NULL);
    }
    return fd;
}
