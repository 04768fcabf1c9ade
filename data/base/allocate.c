#include "data/base/allocate.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/cli/terminal.h"

void *allocated(void *memory)
{
    /* Not exit(), which only one thread may call. */
    if (!memory)
        _exit(terminal_complain("out of memory"));
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return allocated(calloc(count ? count : 1, size));
}

void *allocate_one_more(void *items, size_t count, size_t size)
{
    const size_t is_not_full = count & (count - 1); /* the capacity is a power of two */

    return is_not_full ? items : allocated(reallocarray(items, count ? 2 * count : 1, size));
}
