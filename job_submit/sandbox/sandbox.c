#include "job_submit/sandbox/sandbox.h"

#include <inttypes.h>
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#include "job_submit/sandbox/budget_meter.h"
#include "job_submit/sandbox/globals.h"

enum {
    HANDLER_SLOT = 1, /* describe_error() stays at the bottom of the stack */
    LONGEST_MESSAGE = 400,
    SOURCE_PIECE = 1024,
};

struct sandbox {
    void *owner;
    int64_t milliseconds;
    struct problem *problem; /* of the run in progress */
    struct budget_meter meter;
};

static struct sandbox *sandbox_of(lua_State *lua)
{
    return (struct sandbox *)((char *)budget_meter_of(lua) - offsetof(struct sandbox, meter));
}

void *sandbox_owner(lua_State *lua)
{
    return sandbox_of(lua)->owner;
}

static void report(struct problem *problem, const struct source_location *location,
                   const char *message)
{
    int length = (int)strnlen(message, LONGEST_MESSAGE);
    while (length > 0 && ((unsigned char)message[length] & 0xC0) == 0x80)
        length--; /* not inside a UTF-8 character */
    problem_set(problem, "%s%.*s%s", source_location_prefix(location), length, message,
                message[length] ? "..." : "");
}

/* The message handler of every run. It calls no __tostring: that would be more code to fail. */
static int describe_error(lua_State *lua)
{
    struct sandbox *sandbox = sandbox_of(lua);
    if (sandbox->meter.result != SANDBOX_OK)
        return 1;

    const char *message = lua_tostring(lua, 1);
    if (!message)
        message =
            lua_pushfstring(lua, "the error is a %s value, not a message", luaL_typename(lua, 1));
    struct source_location location = {0};
    if (!source_location_starts(message, lua))
        source_location_find(&location, lua);
    report(sandbox->problem, &location, message);
    return 1;
}

static void report_overrun(const struct sandbox *sandbox, enum sandbox_result result)
{
    const char *location = source_location_prefix(&sandbox->meter.location);
    if (result == SANDBOX_OUT_OF_TIME)
        problem_set(sandbox->problem, "%sran out of time (the budget is %" PRId64 " ms)", location,
                    sandbox->milliseconds);
    else if (result == SANDBOX_STARVED)
        problem_set(sandbox->problem, "%sthe machine ran out of memory", location);
    else
        problem_set(sandbox->problem, "%sran out of memory (the budget is %zu bytes)", location,
                    sandbox->meter.byte_limit);
}

enum sandbox_result sandbox_run(struct sandbox *sandbox, lua_CFunction body,
                                struct problem *problem)
{
    lua_State *lua = sandbox->meter.lua;
    sandbox->problem = problem;
    budget_meter_start(&sandbox->meter, sandbox->milliseconds);
    lua_pushcfunction(lua, body);
    int status = lua_pcall(lua, 0, 0, HANDLER_SLOT);
    if (status != LUA_OK && status != LUA_ERRRUN) /* these bypass the handler */
        report(problem, &sandbox->meter.location,
               lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "unknown error");
    lua_settop(lua, HANDLER_SLOT);

    enum sandbox_result result = budget_meter_finish(&sandbox->meter);
    if (result == SANDBOX_OK)
        return status == LUA_OK ? SANDBOX_OK : SANDBOX_ERROR;
    report_overrun(sandbox, result);
    return result;
}

struct source {
    const char *rest;
    size_t length;
};

static const char *read_source(lua_State *lua, void *context, size_t *size)
{
    struct source *source = context;
    const char *piece = source->rest;
    *size = source->length < SOURCE_PIECE ? source->length : SOURCE_PIECE;
    if (*size == 0)
        return NULL;
    source->rest += *size;
    source->length -= *size;
    sandbox_spend(lua, *size);
    return piece;
}

void sandbox_load(lua_State *lua, const char *name, const char *source, size_t length)
{
    struct source unread = {source, length};
    luaL_checkstack(lua, 4, NULL);
    int status = lua_load(lua, read_source, &unread, lua_pushfstring(lua, "@%s", name), "t");
    lua_remove(lua, -2);
    if (status == LUA_OK)
        return;

    sandbox_spend(lua, 0);
    /* Lua names no file when it refuses bytecode or nesting that is too deep. */
    if (status != LUA_ERRSYNTAX || (length > 0 && source[0] == LUA_SIGNATURE[0]))
        lua_pushfstring(lua, "%s: %s", name, lua_tostring(lua, -1));
    lua_error(lua);
}

static int open_libraries(lua_State *lua)
{
    globals_open(lua);
    /* Nearly all that a run allocates dies with it, and a minor collection visits only that. */
    lua_gc(lua, LUA_GCGEN, 0, 0);
    return 0;
}

struct sandbox *sandbox_create(struct sandbox_budget budget, void *owner, struct problem *problem)
{
    if (budget.milliseconds <= 0 || budget.bytes <= 0) {
        problem_set(problem, "the budgets of time and memory must be more than zero");
        return NULL;
    }
    struct sandbox *sandbox = calloc(1, sizeof *sandbox);
    if (!sandbox) {
        problem_set(problem, "ran out of memory");
        return NULL;
    }
    sandbox->owner = owner;
    sandbox->milliseconds = CPU_TIMER_FOR_EVER;
    if (budget_meter_open(&sandbox->meter, (size_t)budget.bytes) < 0) {
        problem_set(problem, "ran out of memory (the budget is %" PRId64 " bytes)", budget.bytes);
    } else {
        lua_pushcfunction(sandbox->meter.lua, describe_error);
        if (sandbox_run(sandbox, open_libraries, problem) == SANDBOX_OK) {
            sandbox->milliseconds = budget.milliseconds;
            return sandbox;
        }
    }
    sandbox_destroy(sandbox);
    return NULL;
}

void sandbox_destroy(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    budget_meter_close(&sandbox->meter);
    free(sandbox);
}
