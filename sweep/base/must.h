/* Out of memory, conduct-sweep ends with a message. Every finished sample is on disk by then. */
#ifndef SWEEP_BASE_MUST_H
#define SWEEP_BASE_MUST_H

#include <stdlib.h>

#include "common/cli/terminal.h"

static inline void *must(void *allocated)
{
    if (!allocated)
        exit(terminal_complain("out of memory"));
    return allocated;
}

#endif
