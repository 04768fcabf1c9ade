#include "job_submit/sandbox/string_library.h"

#include <string.h>

#include "job_submit/sandbox/budget_meter.h"
#include "job_submit/sandbox/matcher.h"

/* The places of the arguments. */
enum {
    SUBJECT = 1,
    PATTERN = 2,
    START = 3,
    PLAIN = 4,
    REPLACEMENT = 3,
    MOST = 4
};

static struct span check_span(lua_State *lua, int argument)
{
    size_t length;
    const char *text = luaL_checklstring(lua, argument, &length);
    return (struct span){text, text + length};
}

static void push_span(lua_State *lua, struct span span)
{
    lua_pushlstring(lua, span.start, span_length(span));
}

static void add_span(luaL_Buffer *buffer, struct span span)
{
    luaL_addlstring(buffer, span.start, span_length(span));
}

/* NULL if the search is to start beyond the end. */
static const char *check_start(lua_State *lua, struct span subject)
{
    lua_Integer length = (lua_Integer)span_length(subject);
    lua_Integer position = luaL_optinteger(lua, START, 1);
    if (position > length + 1)
        return NULL;
    if (position == 0 || position < -length)
        return subject.start;
    return position > 0 ? subject.start + (position - 1) : subject.end + position;
}

/* Pushes a value, so optional arguments must be read first. */
static void prepare(struct matcher *matcher, lua_State *lua, bool may_anchor)
{
    matcher->lua = lua;
    matcher->subject = check_span(lua, SUBJECT);
    matcher->match = (struct span){0};
    struct span source = check_span(lua, PATTERN);
    pattern_compile(&matcher->pattern, lua, source.start, span_length(source), may_anchor);
}

/* A pattern without captures has the whole match as its first. */
static void push_capture(const struct matcher *matcher, int index)
{
    lua_State *lua = matcher->lua;
    if (index >= matcher->pattern.capture_count) {
        if (index > 0)
            luaL_error(lua, "invalid capture index %%%d in replacement string", index + 1);
        push_span(lua, matcher->match);
        return;
    }
    const struct capture *capture = &matcher->pattern.captures[index];
    if (!capture_is_finished(capture))
        luaL_error(lua, "unfinished capture");
    struct span captured = matcher_captured(matcher, capture);
    if (capture_is_position(capture))
        lua_pushinteger(lua, captured.start - matcher->subject.start + 1);
    else
        push_span(lua, captured);
}

static int push_captures(const struct matcher *matcher, int at_least)
{
    int count = matcher->pattern.capture_count;
    if (count < at_least)
        count = at_least;
    luaL_checkstack(matcher->lua, count, "too many captures");
    for (int index = 0; index < count; index++)
        push_capture(matcher, index);
    return count;
}

static int push_bounds(lua_State *lua, struct span subject, struct span match)
{
    lua_pushinteger(lua, match.start - subject.start + 1);
    lua_pushinteger(lua, match.end - subject.start);
    return 2;
}

static int push_failure(lua_State *lua)
{
    luaL_pushfail(lua);
    return 1;
}

static int string_find(lua_State *lua)
{
    struct span subject = check_span(lua, SUBJECT);
    struct span source = check_span(lua, PATTERN);
    const char *from = check_start(lua, subject);
    if (!from)
        return push_failure(lua);

    size_t length = span_length(source);
    if (lua_toboolean(lua, PLAIN) || pattern_is_plain(source.start, length)) {
        const char *found =
            matcher_find_text(lua, (struct span){from, subject.end}, source.start, length);
        return found ? push_bounds(lua, subject, (struct span){found, found + length})
                     : push_failure(lua);
    }
    struct matcher matcher;
    prepare(&matcher, lua, true);
    if (!matcher_search(&matcher, from))
        return push_failure(lua);
    int bounds = push_bounds(lua, subject, matcher.match);
    return bounds + push_captures(&matcher, 0);
}

static int string_match(lua_State *lua)
{
    const char *from = check_start(lua, check_span(lua, SUBJECT));
    struct matcher matcher;
    prepare(&matcher, lua, true);
    return from && matcher_search(&matcher, from) ? push_captures(&matcher, 1) : push_failure(lua);
}

/* For all matches in turn: an empty one does not count where the last one ended. */
static bool search_on(struct matcher *matcher, const char *from)
{
    const char *last_end = matcher->match.end;
    if (!matcher_search(matcher, from))
        return false;
    if (matcher->match.end != last_end)
        return true;
    return from < matcher->subject.end && matcher_search(matcher, from + 1);
}

struct iteration {
    const char *from; /* NULL when it is over */
    struct matcher matcher;
};

static int next_match(lua_State *lua)
{
    struct iteration *iteration = lua_touserdata(lua, lua_upvalueindex(3));
    struct matcher *matcher = &iteration->matcher;
    if (iteration->from)
        iteration->from = search_on(matcher, iteration->from) ? matcher->match.end : NULL;
    return iteration->from ? push_captures(matcher, 1) : 0;
}

static int string_gmatch(lua_State *lua)
{
    const char *from = check_start(lua, check_span(lua, SUBJECT));
    check_span(lua, PATTERN);
    lua_settop(lua, PATTERN);
    struct iteration *iteration = lua_newuserdatauv(lua, sizeof *iteration, 0);
    iteration->from = from;
    prepare(&iteration->matcher, lua, false);
    lua_pushcclosure(lua, next_match, 4); /* keeps alive all that the iteration points into */
    return 1;
}

static void add_escape(luaL_Buffer *result, const struct matcher *matcher, char code)
{
    if (code == '%') {
        luaL_addchar(result, '%');
    } else if (code == '0') {
        add_span(result, matcher->match);
    } else if (code >= '1' && code <= '9') {
        push_capture(matcher, code - '1');
        luaL_addvalue(result);
    } else {
        luaL_error(matcher->lua, "invalid use of '%%' in replacement string");
    }
}

static void add_template(luaL_Buffer *result, const struct matcher *matcher)
{
    struct span rest = check_span(matcher->lua, REPLACEMENT);
    const char *escape;
    while ((escape = memchr(rest.start, '%', span_length(rest)))) {
        sandbox_spend(matcher->lua, 1);
        add_span(result, (struct span){rest.start, escape});
        add_escape(result, matcher, escape[1]); /* Lua's strings end in a zero byte */
        rest.start = escape + 2;
    }
    add_span(result, rest);
}

static void add_lookup(luaL_Buffer *result, const struct matcher *matcher)
{
    lua_State *lua = matcher->lua;
    budget_meter_spend_operation(lua);
    if (lua_istable(lua, REPLACEMENT)) {
        push_capture(matcher, 0);
        lua_gettable(lua, REPLACEMENT);
    } else {
        lua_pushvalue(lua, REPLACEMENT);
        lua_call(lua, push_captures(matcher, 1), 1);
    }
    if (lua_isstring(lua, -1)) {
        luaL_addvalue(result);
        return;
    }
    if (lua_toboolean(lua, -1))
        luaL_error(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
    lua_pop(lua, 1);
    add_span(result, matcher->match);
}

static int string_gsub(lua_State *lua)
{
    bool is_template = lua_isstring(lua, REPLACEMENT);
    luaL_argexpected(
        lua, is_template || lua_istable(lua, REPLACEMENT) || lua_isfunction(lua, REPLACEMENT),
        REPLACEMENT, "string/function/table");
    lua_Integer most = luaL_optinteger(lua, MOST, LUA_MAXINTEGER);
    struct matcher matcher;
    prepare(&matcher, lua, true);
    if (matcher.pattern.anchored && most > 1)
        most = 1;

    luaL_Buffer result;
    luaL_buffinit(lua, &result);
    struct span rest = matcher.subject;
    lua_Integer count = 0;
    for (; count < most && search_on(&matcher, rest.start); count++) {
        add_span(&result, (struct span){rest.start, matcher.match.start});
        (is_template ? add_template : add_lookup)(&result, &matcher);
        rest.start = matcher.match.end;
    }
    if (count > 0) {
        add_span(&result, rest);
        luaL_pushresult(&result);
    } else {
        lua_pushvalue(lua, SUBJECT);
    }
    lua_pushinteger(lua, count);
    return 2;
}

/* Doubles what it has, so that the time depends on the size of the result and not on the count. */
static int string_rep(lua_State *lua)
{
    struct span text = check_span(lua, 1);
    lua_Integer count = luaL_checkinteger(lua, 2);
    size_t separator_length;
    const char *separator = luaL_optlstring(lua, 3, "", &separator_length);
    size_t period = span_length(text) + separator_length;
    if (count <= 1 || period == 0) {
        push_span(lua, (struct span){text.start, count > 0 ? text.end : text.start});
        return 1;
    }
    budget_meter_require_room(lua, (size_t)count, period);

    size_t total = (size_t)count * period - separator_length;
    luaL_Buffer result;
    char *bytes = luaL_buffinitsize(lua, &result, total);
    memcpy(mempcpy(bytes, text.start, span_length(text)), separator, separator_length);
    for (size_t done = period; done < total; done *= 2)
        memcpy(bytes + done, bytes, done < total - done ? done : total - done);
    luaL_pushresultsize(&result, total);
    return 1;
}

const luaL_Reg STRING_LIBRARY[] = {
    {"find", string_find},   {"gmatch", string_gmatch}, {"gsub", string_gsub},
    {"match", string_match}, {"rep", string_rep},       {NULL, NULL},
};
