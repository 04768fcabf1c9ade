/* A line that is rewritten as a scan goes on, if stderr is a terminal. For one thread only. */
#ifndef DATA_SCAN_PROGRESS_H
#define DATA_SCAN_PROGRESS_H

#include "common/problem.h"

#define PROGRESS_INTERVAL_MS 200

/* Does nothing if the last line, or the first call, was less than the interval ago. */
void progress_show(const char *format, ...) PRINTF_LIKE(1);

void progress_clear(void);

#endif
