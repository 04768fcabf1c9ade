/* Searches a string for a pattern or for plain text, spending steps as it goes. Inside a run. */
#ifndef JOB_SUBMIT_SANDBOX_MATCHER_H
#define JOB_SUBMIT_SANDBOX_MATCHER_H

#include "job_submit/sandbox/pattern.h"

struct span {
    const char *start;
    const char *end;
};

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

struct matcher {
    lua_State *lua;
    struct span subject;
    struct span match; /* the last one found */
    size_t unpaid_steps;
    struct pattern pattern;
};

/* Finds the first match that starts at or after `from`. Raises on a malformed pattern. */
bool matcher_search(struct matcher *matcher, const char *from);

/* What a finished capture holds in the last match. */
struct span matcher_captured(const struct matcher *matcher, const struct capture *capture);

/* Where `text` first occurs in `subject`, or NULL. */
const char *matcher_find_text(lua_State *lua, struct span subject, const char *text, size_t length);

#endif
