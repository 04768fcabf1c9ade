/* One thing that the lab should hear of, and the webhook bodies that tell it. */
#ifndef COMMON_NOTIFY_NOTICE_H
#define COMMON_NOTIFY_NOTICE_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "common/text.h"

/* {"user", .string = "ana"} or {"job_id", .integer = 7}: a NULL string makes it an integer. */
struct notice_field {
    const char *name; /* not "version", "event", "time" or "message" */
    const char *string;
    int64_t integer;
};

/* Borrows its strings. `message` and the fields may hold anything that a user typed. */
struct notice {
    const char *event;   /* a stable word for programs, such as "exception" or "drain" */
    const char *message; /* all that a chat shows, so it must stand alone; may have several lines */
    time_t time;
    const struct notice_field *fields;
    size_t field_count;
};

enum notice_format {
    NOTICE_SLACK, /* {"text": message, ...}, in which nothing pings anyone or becomes a link */
    NOTICE_JSON,  /* {"version": 1, "event", "time" (RFC 3339, UTC), "message", and each field} */
    NOTICE_FORMAT_COUNT,
};

/* Adds one line of JSON, without a line end. Each string is cut at 3000 bytes. */
void notice_render(const struct notice *notice, enum notice_format format, struct text *body);

#endif
