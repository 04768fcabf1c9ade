#include "common/deadline.h"

#include <time.h>

int64_t monotonic_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static int64_t now_ms(void)
{
    return monotonic_ns() / MILLISECOND_NS;
}

struct deadline deadline_in(int64_t milliseconds)
{
    int64_t now = now_ms();
    return (struct deadline){milliseconds > INT64_MAX - now ? INT64_MAX : now + milliseconds};
}

int64_t deadline_left_ms(struct deadline deadline)
{
    int64_t now = now_ms();
    return deadline.at_ms > now ? deadline.at_ms - now : 0;
}
