#include "data/scan/progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "common/deadline.h"

static struct deadline next_line;
static int shown_width;

void progress_show(const char *format, ...)
{
    const bool is_first_call = next_line.at_ms == 0;
    char line[80];
    va_list arguments;

    if (!is_first_call && deadline_left_ms(next_line) > 0)
        return;
    next_line = deadline_in(PROGRESS_INTERVAL_MS);
    if (is_first_call || !isatty(STDERR_FILENO))
        return;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    shown_width = fprintf(stderr, "\r%-*s", shown_width, line) - 1;
}

void progress_clear(void)
{
    if (shown_width > 0)
        fprintf(stderr, "\r%*s\r", shown_width, "");
    shown_width = 0;
}
