/* Writing one line of decisions.jsonl. docs/record.md describes the format. */
#ifndef JOBLOG_LOG_LINE_H
#define JOBLOG_LOG_LINE_H

#include <stdint.h>
#include <time.h>

#include "common/text.h"

#define LOG_NAME "decisions.jsonl"
#define LOG_VERSION 1

/* How every line of that type starts. Its time comes next. */
#define LINE_START(type) "{\"version\":1,\"type\":\"" type "\",\"time\":\""

/* `start` is a LINE_START(). */
void log_line_begin(struct text *line, const char *start, time_t time);
void log_line_end(struct text *line);

/* Each adds a comma and a member, or nothing for NULL, UNSET and false. */
void log_line_add_text(struct text *line, const char *key, const char *value);
void log_line_add_number(struct text *line, const char *key, int64_t value);
void log_line_add_flag(struct text *line, const char *key, bool value);

/* The comma that is due before the next item of a list or an object, if one is. */
void log_line_add_comma(struct text *line);

/* A comma if one is due, the key and a colon. */
void log_line_add_key(struct text *line, const char *key);

#endif
