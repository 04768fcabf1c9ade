#include "joblog/log_line.h"

#include <inttypes.h>

#include "common/timestamp.h"
#include "job_submit/model/request.h"

void log_line_begin(struct text *line, const char *start, time_t time)
{
    text_printf(line, "%s%s\"", start, timestamp_of(time).text);
}

void log_line_end(struct text *line)
{
    text_add(line, "}\n");
}

void log_line_add_comma(struct text *line)
{
    const char *last = line->length > 0 ? &line->data[line->length - 1] : "";

    if (*last != '{' && *last != '[')
        text_add(line, ",");
}

void log_line_add_key(struct text *line, const char *key)
{
    log_line_add_comma(line);
    text_add_json(line, key);
    text_add(line, ":");
}

void log_line_add_text(struct text *line, const char *key, const char *value)
{
    if (!value)
        return;
    log_line_add_key(line, key);
    text_add_json(line, value);
}

void log_line_add_number(struct text *line, const char *key, int64_t value)
{
    if (value == UNSET)
        return;
    log_line_add_key(line, key);
    if (value == UNLIMITED)
        text_add(line, "\"unlimited\"");
    else
        text_printf(line, "%" PRId64, value);
}

void log_line_add_flag(struct text *line, const char *key, bool value)
{
    if (!value)
        return;
    log_line_add_key(line, key);
    text_add(line, "true");
}
