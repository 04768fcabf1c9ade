/*
 * A Lua pattern, compiled to a row of items. Patterns have no alternatives and no repeated groups,
 * so a match passes each item once: an item can hold its own part of the match, and the matcher
 * needs neither recursion nor a stack. Unlike Lua's, it finds no pattern "too complex".
 */
#ifndef JOB_SUBMIT_SANDBOX_PATTERN_H
#define JOB_SUBMIT_SANDBOX_PATTERN_H

#include <lua.h>
#include <stddef.h>

#include "job_submit/sandbox/byte_set.h"

#define PATTERN_MAX_CAPTURES 32

enum item_kind {
    ITEM_TEXT,      /* abc */
    ITEM_ONE,       /* x, where x is a set */
    ITEM_OPTIONAL,  /* x? */
    ITEM_ANY,       /* x* */
    ITEM_SOME,      /* x+ */
    ITEM_FEWEST,    /* x- */
    ITEM_FRONTIER,  /* %f[x] */
    ITEM_BALANCED,  /* %b() */
    ITEM_REFERENCE, /* %1 */
    ITEM_MARK,      /* either end of a capture */
    ITEM_END,       /* $ */
    ITEM_FAULT,     /* as in Lua, a malformed part is an error only once a match gets to it */
    ITEM_DONE,
};

struct item {
    enum item_kind kind;
    union {
        struct byte_set set;
        struct {
            const char *text; /* in the source */
            size_t length;
        };
        int capture;
        const char *fault;
    };
    const char *start; /* where in the subject the match in progress reached this item */
};

/* The indexes of its two marks. */
struct capture {
    int open;
    int close;
};

static inline bool capture_is_finished(const struct capture *capture)
{
    return capture->close >= capture->open;
}

static inline bool capture_is_position(const struct capture *capture)
{
    return capture->close == capture->open;
}

struct pattern {
    struct item *items; /* the last is ITEM_DONE or ITEM_FAULT */
    int item_count;
    int capture_count;
    bool anchored;
    bool has_references;
    struct capture captures[PATTERN_MAX_CAPTURES];
    struct item few_items[16];
};

/*
 * Inside a run. Pushes one value, which like `source` must outlive the pattern. A leading "^" is
 * an ordinary character unless `may_anchor`.
 */
void pattern_compile(struct pattern *pattern, lua_State *lua, const char *source, size_t length,
                     bool may_anchor);

/* Whether string.find takes `source` as plain text. */
bool pattern_is_plain(const char *source, size_t length);

#endif
