#include "job_submit/sandbox/matcher.h"

#include <lauxlib.h>
#include <string.h>

#include "job_submit/sandbox/budget_meter.h"

enum {
    STEPS_PER_PAYMENT = 256,
    TEXT_WINDOW = 4096,
};

/* One step, and the bytes that it scanned. */
static void spend(struct matcher *matcher, ptrdiff_t bytes)
{
    matcher->unpaid_steps += 1 + (size_t)bytes / SANDBOX_BYTES_PER_STEP;
    if (matcher->unpaid_steps < STEPS_PER_PAYMENT)
        return;
    sandbox_spend(matcher->lua, matcher->unpaid_steps);
    matcher->unpaid_steps = 0;
}

const char *matcher_find_text(lua_State *lua, struct span subject, const char *text, size_t length)
{
    /* In windows, which overlap by the text's length, because memmem() cannot be interrupted. */
    size_t stride = length > TEXT_WINDOW ? length : TEXT_WINDOW;
    for (;; subject.start += stride) {
        bool is_last = span_length(subject) <= stride + length;
        size_t window = is_last ? span_length(subject) : stride + length;
        const char *found = memmem(subject.start, window, text, length);
        size_t scanned = found ? (size_t)(found - subject.start) + length : window;
        sandbox_spend(lua, 1 + scanned / SANDBOX_BYTES_PER_STEP);
        if (found || is_last)
            return found;
    }
}

struct span matcher_captured(const struct matcher *matcher, const struct capture *capture)
{
    const struct item *items = matcher->pattern.items;
    return (struct span){items[capture->open].start, items[capture->close].start};
}

/* Passes the bytes that are in the set, or with `members` false those that are not. */
static const char *pass(struct matcher *matcher, const struct byte_set *set, bool members,
                        const char *from)
{
    const char *end = matcher->subject.end;
    if (members && byte_set_is_full(set))
        return end;
    const char *at = from;
    while (at < end && byte_set_has(set, *at) == members)
        at++;
    spend(matcher, at - from);
    return at;
}

static bool is_member(const struct matcher *matcher, const struct item *item, const char *at)
{
    return at < matcher->subject.end && byte_set_has(&item->set, *at);
}

static const char *take_text(struct matcher *matcher, const char *text, size_t length,
                             const char *at)
{
    if (length > (size_t)(matcher->subject.end - at) || (length > 0 && *at != *text))
        return NULL;
    spend(matcher, (ptrdiff_t)length);
    return length <= 1 || memcmp(at, text, length) == 0 ? at + length : NULL;
}

static const char *take_reference(struct matcher *matcher, const struct item *item, const char *at)
{
    const struct capture *capture = &matcher->pattern.captures[item->capture];
    if (capture_is_position(capture))
        return NULL;
    struct span captured = matcher_captured(matcher, capture);
    return take_text(matcher, captured.start, span_length(captured), at);
}

static const char *take_balanced(struct matcher *matcher, const struct item *item, const char *from)
{
    const char *end = matcher->subject.end;
    if (from == end || *from != item->text[0])
        return NULL;
    size_t depth = 1;
    const char *at = from + 1;
    for (; at < end && depth > 0; at++) {
        if (*at == item->text[1])
            depth--;
        else if (*at == item->text[0])
            depth++;
    }
    spend(matcher, at - from);
    return depth == 0 ? at : NULL;
}

/* Beyond either end of the subject lies a zero byte. */
static bool is_frontier(const struct matcher *matcher, const struct item *item, const char *at)
{
    const char *before = at > matcher->subject.start ? at - 1 : "";
    const char *after = at < matcher->subject.end ? at : "";
    return !byte_set_has(&item->set, *before) && byte_set_has(&item->set, *after);
}

/* The item's first choice: returns where it ends, or NULL. */
static const char *take(struct matcher *matcher, const struct item *item, const char *at)
{
    switch (item->kind) {
    case ITEM_TEXT:
        return take_text(matcher, item->text, item->length, at);
    case ITEM_ONE:
        return is_member(matcher, item, at) ? at + 1 : NULL;
    case ITEM_OPTIONAL:
        return at + is_member(matcher, item, at);
    case ITEM_ANY:
        return pass(matcher, &item->set, true, at);
    case ITEM_SOME:
        return is_member(matcher, item, at) ? pass(matcher, &item->set, true, at + 1) : NULL;
    case ITEM_FRONTIER:
        return is_frontier(matcher, item, at) ? at : NULL;
    case ITEM_BALANCED:
        return take_balanced(matcher, item, at);
    case ITEM_REFERENCE:
        return take_reference(matcher, item, at);
    case ITEM_END:
        return at == matcher->subject.end ? at : NULL;
    case ITEM_FAULT:
        luaL_error(matcher->lua, "%s", item->fault);
        return NULL;
    default:
        return at;
    }
}

static const struct item *skip_marks(const struct item *item)
{
    while (item->kind == ITEM_MARK)
        item++;
    return item;
}

/* A glance at one byte, which spares most hopeless attempts. */
static inline bool may_start(const struct matcher *matcher, const struct item *item, const char *at)
{
    if (item->kind == ITEM_TEXT)
        return at < matcher->subject.end && *at == *item->text;
    if (item->kind == ITEM_ONE || item->kind == ITEM_SOME)
        return is_member(matcher, item, at);
    return item->kind != ITEM_END || at == matcher->subject.end;
}

static const char *take_less(struct matcher *matcher, const struct item *item, const char *least)
{
    const struct item *next = skip_marks(item + 1);
    const char *at = item[1].start;
    bool found = false;
    while (!found && at > least)
        found = may_start(matcher, next, --at);
    spend(matcher, item[1].start - at);
    return found ? at : NULL;
}

static const char *take_more(struct matcher *matcher, const struct item *item)
{
    const struct item *next = skip_marks(item + 1);
    const char *at = item[1].start;
    bool found = false;
    while (!found && is_member(matcher, item, at))
        found = may_start(matcher, next, ++at);
    spend(matcher, at - item[1].start);
    return found ? at : NULL;
}

/* The item's next choice. Its last one ended where the following item started. */
static const char *take_again(struct matcher *matcher, const struct item *item)
{
    switch (item->kind) {
    case ITEM_OPTIONAL:
    case ITEM_ANY:
        return take_less(matcher, item, item->start);
    case ITEM_SOME:
        return take_less(matcher, item, item->start + 1);
    case ITEM_FEWEST:
        return take_more(matcher, item);
    default:
        return NULL;
    }
}

/* Returns the end of the match that starts exactly at `at`, or NULL. */
static const char *match_at(struct matcher *matcher, const char *at)
{
    struct item *first = matcher->pattern.items;
    for (struct item *item = first; item->kind != ITEM_DONE; item++) {
        spend(matcher, 0);
        item->start = at;
        at = take(matcher, item, at);
        while (!at && item > first)
            at = take_again(matcher, --item);
        if (!at)
            return NULL;
    }
    return at;
}

/* The first place from `at` on where the leading item could match, or NULL. */
static const char *next_candidate(struct matcher *matcher, const struct item *lead, const char *at)
{
    switch (lead->kind) {
    case ITEM_TEXT:
        return matcher_find_text(matcher->lua, (struct span){at, matcher->subject.end}, lead->text,
                                 lead->length);
    case ITEM_ONE:
    case ITEM_SOME:
    case ITEM_FRONTIER:
        return pass(matcher, &lead->set, false, at);
    default:
        return at;
    }
}

/*
 * The last place that a failure at `at` rules out. A leading repetition has tried the rest of the
 * pattern all along its run, so starting later in that run is futile: this makes "(.*)b" linear.
 * A frontier cannot lie inside a run of its set either.
 */
static const char *last_ruled_out(struct matcher *matcher, const struct item *lead, const char *at)
{
    bool repeats = lead->kind == ITEM_ANY || lead->kind == ITEM_SOME || lead->kind == ITEM_FEWEST;
    if (lead->kind == ITEM_FRONTIER || (repeats && !matcher->pattern.has_references))
        return pass(matcher, &lead->set, true, at);
    return at;
}

static bool try_at(struct matcher *matcher, const char *at)
{
    matcher->match = (struct span){at, match_at(matcher, at)};
    return matcher->match.end != NULL;
}

static bool try_from(struct matcher *matcher, const char *at)
{
    const struct item *lead = skip_marks(matcher->pattern.items);
    for (; (at = next_candidate(matcher, lead, at)); at++) {
        if (try_at(matcher, at))
            return true;
        at = last_ruled_out(matcher, lead, at);
        if (at == matcher->subject.end)
            break;
    }
    return false;
}

bool matcher_search(struct matcher *matcher, const char *from)
{
    matcher->unpaid_steps = 1;
    bool found = matcher->pattern.anchored ? try_at(matcher, from) : try_from(matcher, from);
    sandbox_spend(matcher->lua, matcher->unpaid_steps);
    return found;
}
