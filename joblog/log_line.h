/* How each line of decisions.jsonl starts and ends. docs/record.md describes the format. */
#ifndef JOBLOG_LOG_LINE_H
#define JOBLOG_LOG_LINE_H

#include "common/json_writer.h"
#include "common/timestamp.h"

#define LOG_NAME "decisions.jsonl"
#define LOG_VERSION 1

/* How every line of that type starts. Its time comes next. */
#define LINE_START(type) "{\"version\":1,\"type\":\"" type "\",\"time\":\""

/* `start` is a LINE_START(). */
static inline void log_line_begin(struct text *line, const char *start, time_t time)
{
    text_printf(line, "%s%s\"", start, timestamp_of(time).text);
}

static inline void log_line_end(struct text *line)
{
    text_add(line, "}\n");
}

#endif
