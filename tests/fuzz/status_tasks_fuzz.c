/* Any text is read safely as an array's tasks, and lists none without a number. */
#include <stdlib.h>
#include <string.h>

#include "conduct/status/array_tasks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *tasks = strndup((const char *)data, size);

    if (tasks && task_is_listed(7, tasks) && !strpbrk(tasks, "0123456789"))
        abort();
    free(tasks);
    return 0;
}
