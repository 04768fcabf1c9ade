#include "common/deadline.h"

#include <time.h>

static int64_t now_ms(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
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
