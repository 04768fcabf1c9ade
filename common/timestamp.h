/* Moments as the log spells them: "2025-03-01T09:30:00Z". */
#ifndef COMMON_TIMESTAMP_H
#define COMMON_TIMESTAMP_H

#include <stdbool.h>
#include <time.h>

struct timestamp {
    char text[32];
};

struct timestamp timestamp_of(time_t moment);

/* Reads the start of `text`, which may be NULL. */
bool timestamp_parse(const char *text, time_t *moment);

#endif
