/* Puts the same questions to the sandbox's pattern functions and to Lua's own. */
#ifndef TESTS_FUZZ_PATTERN_ORACLE_H
#define TESTS_FUZZ_PATTERN_ORACLE_H

#include <lauxlib.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "job_submit/sandbox/sandbox.h"

struct question {
    struct {
        const char *bytes;
        size_t length;
    } subject, pattern, replacement;
    int number; /* where to start, or how many to replace */
};

struct oracle {
    struct sandbox *ours;
    lua_State *theirs;
    const struct question *question;
    bool agreed;
};

static const char ORACLE_SOURCE[] =
    "local function show(ok, ...)\n"
    "  if not ok then return 'error' end\n"
    "  return ('%q,'):rep(select('#', ...)):format(...)\n"
    "end\n"
    "local function all(...)\n"
    "  local found, next_match = '', string.gmatch(...)\n"
    "  repeat\n"
    "    local captures = show(true, next_match())\n"
    "    found = found .. captures .. ';'\n"
    "  until captures == ''\n"
    "  return found\n"
    "end\n"
    "local function call(first, ...) return first ~= 'a' and show(true, first, ...) end\n"
    "local lookup = { a = 'A', b = false, c = {}, [''] = 1.5, [2] = 'two' }\n"
    "function answer(s, p, r, n)\n"
    "  return table.concat({\n"
    "    show(pcall(string.find, s, p)), show(pcall(string.find, s, p, n)),\n"
    "    show(pcall(string.find, s, p, n, true)),\n"
    "    show(pcall(string.match, s, p)), show(pcall(string.match, s, p, n)),\n"
    "    show(pcall(all, s, p)), show(pcall(all, s, p, n)),\n"
    "    show(pcall(string.gsub, s, p, r)), show(pcall(string.gsub, s, p, '<%0>', n)),\n"
    "    show(pcall(string.gsub, s, p, call)), show(pcall(string.gsub, s, p, lookup)),\n"
    "  }, ' | ')\n"
    "end\n";

static const char *oracle_ask(lua_State *lua, const struct question *question)
{
    lua_settop(lua, 0);
    lua_getglobal(lua, "answer");
    lua_pushlstring(lua, question->subject.bytes, question->subject.length);
    lua_pushlstring(lua, question->pattern.bytes, question->pattern.length);
    lua_pushlstring(lua, question->replacement.bytes, question->replacement.length);
    lua_pushinteger(lua, question->number);
    lua_call(lua, 4, 1);
    return lua_tostring(lua, -1); /* %q leaves no zero bytes */
}

static int oracle_compare(lua_State *lua)
{
    struct oracle *oracle = sandbox_owner(lua);
    const char *ours = oracle_ask(lua, oracle->question);
    const char *theirs = oracle_ask(oracle->theirs, oracle->question);
    oracle->agreed = strcmp(ours, theirs) == 0;
    if (!oracle->agreed)
        fprintf(stderr, "ours:  %s\nLua's: %s\n", ours, theirs);
    return 0;
}

static int oracle_load(lua_State *lua)
{
    sandbox_load(lua, "oracle.lua", ORACLE_SOURCE, strlen(ORACLE_SOURCE));
    lua_call(lua, 0, 0);
    return 0;
}

static bool oracle_open(struct oracle *oracle)
{
    struct sandbox_budget budget = {.milliseconds = 60000, .bytes = 64 << 20};
    oracle->ours = sandbox_create(budget, oracle, NULL);
    oracle->theirs = luaL_newstate();
    if (!oracle->ours || !oracle->theirs)
        return false;
    luaL_openlibs(oracle->theirs);
    return luaL_dostring(oracle->theirs, ORACLE_SOURCE) == LUA_OK &&
           sandbox_run(oracle->ours, oracle_load, NULL) == SANDBOX_OK;
}

static bool oracle_agrees(struct oracle *oracle, const struct question *question)
{
    oracle->question = question;
    return sandbox_run(oracle->ours, oracle_compare, NULL) == SANDBOX_OK && oracle->agreed;
}

#endif
