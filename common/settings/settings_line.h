/* What one line of a settings file says. Only settings_read.c needs this. */
#ifndef COMMON_SETTINGS_SETTINGS_LINE_H
#define COMMON_SETTINGS_SETTINGS_LINE_H

#include <stddef.h>

#include "common/problem.h"

enum settings_line_kind {
    SETTINGS_LINE_BLANK, /* or a comment */
    SETTINGS_LINE_HEADER,
    SETTINGS_LINE_ENTRY,
};

struct settings_line {
    enum settings_line_kind kind; /* known even if the line is malformed */
    const char *left;             /* a header's kind, or an entry's key */
    const char *right;            /* its name, or its value */
};

/*
 * Takes a line apart in place. `bytes` has no line end, and room for a terminator after `length`.
 * The problem never quotes the line.
 */
int settings_line_parse(char *bytes, size_t length, struct settings_line *line,
                        struct problem *problem);

#endif
