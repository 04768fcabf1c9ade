/* Values on their way into and out of Lua, and the checks that every call from Lua makes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job_submit/engine/api.h"

#define VAST 1e15
#define MOST_SUGGESTED 128 /* of the names among which a near one is looked for */

struct eval_state *api_eval_unread(lua_State *lua)
{
    const struct policy *policy = sandbox_owner(lua);
    struct eval_state *eval = policy->eval;

    /* What a policy has us allocate for it must not get round its budget. */
    if (eval->arena->failed || eval->arena->size > eval->arena_limit)
        luaL_error(lua, "ran out of memory for its changes and messages");
    return eval;
}

struct eval_state *api_eval(lua_State *lua)
{
    struct eval_state *eval = api_eval_unread(lua);

    eval->draft = NULL;
    return eval;
}

static void require_rewrite(lua_State *lua, const struct eval_state *eval)
{
    if (eval->hook != HOOK_REWRITE)
        luaL_error(lua, "a %s cannot change the job; do that in rewrite",
                   eval->hook == HOOK_CHECK ? "check" : "watch");
}

struct eval_state *api_rewriting_eval(lua_State *lua)
{
    require_rewrite(lua, api_eval(lua));
    return api_eval(lua);
}

static void spend_on_placement(lua_State *lua, const struct eval_state *eval, bool was_placed)
{
    const struct cluster *cluster = eval->input->cluster;

    if (eval->arena->failed)
        luaL_error(lua, "ran out of memory");
    if (eval->placed && !was_placed)
        sandbox_spend(lua, cluster->kind_count + (eval->placement.marks ? cluster->node_count : 0));
}

const struct placement *api_placement(lua_State *lua)
{
    struct eval_state *eval = api_eval(lua);
    const bool was_placed = eval->placed;

    eval_state_placement(eval);
    spend_on_placement(lua, eval, was_placed);
    return &eval->placement;
}

struct answer api_ask(lua_State *lua, struct question question)
{
    struct eval_state *eval = api_eval_unread(lua);
    const bool was_placed = eval->placed;

    if (question.changes_job)
        require_rewrite(lua, eval);

    const struct answer answer = question.ask(eval, &question);
    call_cache_note(eval, &question, answer);
    spend_on_placement(lua, eval, was_placed);
    return answer;
}

int api_push_answer(lua_State *lua, struct answer answer)
{
    if (answer.type == ANSWER_FLAG)
        lua_pushboolean(lua, answer.number != 0);
    else if (answer.type == ANSWER_LIST)
        api_push_list(lua, answer.text.start);
    else if (answer.text.start)
        lua_pushlstring(lua, answer.text.start, answer.text.length);
    else
        api_push_number(lua, answer.type == ANSWER_NUMBER ? answer.number : UNSET);
    return 1;
}

void api_push_number(lua_State *lua, int64_t number)
{
    if (number == UNSET)
        lua_pushnil(lua);
    else if (number == UNLIMITED)
        lua_pushnumber(lua, HUGE_VAL);
    else
        lua_pushinteger(lua, number);
}

void api_push_list(lua_State *lua, const char *list)
{
    struct slice rest = slice_of(list);
    struct slice item;

    lua_createtable(lua, rest.length > 0, 0);
    for (lua_Integer i = 1; slice_next(&rest, ",", &item); i++) {
        lua_pushlstring(lua, item.start, item.length);
        lua_rawseti(lua, -2, i);
    }
}

void api_set_number(lua_State *lua, const char *key, int64_t number)
{
    api_push_number(lua, number);
    lua_setfield(lua, -2, key);
}

void api_set_text(lua_State *lua, const char *key, const char *text)
{
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, key);
}

void api_set_list(lua_State *lua, const char *key, const char *list)
{
    api_push_list(lua, list);
    lua_setfield(lua, -2, key);
}

void api_set_flag(lua_State *lua, const char *key, bool flag)
{
    lua_pushboolean(lua, flag);
    lua_setfield(lua, -2, key);
}

int64_t api_to_number(lua_State *lua, int index, const char *name)
{
    const lua_Number number = lua_tonumber(lua, index);

    if (lua_isnil(lua, index))
        return UNSET;
    if (lua_type(lua, index) != LUA_TNUMBER)
        luaL_error(lua, "%s must be a number, not a %s", name, luaL_typename(lua, index));
    if (number == HUGE_VAL)
        return UNLIMITED;
    if (isnan(number))
        luaL_error(lua, "%s is out of range", name);
    return (int64_t)ceil(fmax(-VAST, fmin(number, VAST)));
}

struct slice api_join(lua_State *lua, int index, const char *name, const char *separator)
{
    const bool is_list = lua_istable(lua, index);
    const lua_Integer count = is_list ? (lua_Integer)lua_rawlen(lua, index) : 1;
    struct slice joined;
    luaL_Buffer buffer;

    index = lua_absindex(lua, index);
    luaL_buffinit(lua, &buffer);
    for (lua_Integer i = 1; i <= count; i++) {
        luaL_addstring(&buffer, i > 1 ? separator : "");
        if (is_list)
            lua_rawgeti(lua, index, i);
        else
            lua_pushvalue(lua, index);
        if (!lua_isstring(lua, -1))
            luaL_error(lua, "%s must be text, not a %s", name, luaL_typename(lua, -1));
        luaL_addvalue(&buffer);
        sandbox_spend(lua, 1);
    }
    luaL_pushresult(&buffer);
    joined.start = lua_tolstring(lua, -1, &joined.length);
    return joined;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int api_refuse_key(lua_State *lua, const char *noun, int table, const char *others)
{
    const char *key = luaL_tolstring(lua, 2, NULL);
    const char *names[MOST_SUGGESTED];
    struct slice rest = slice_of(others);
    size_t count = 0;

    luaL_checkstack(lua, MOST_SUGGESTED + LUA_MINSTACK, NULL); /* which keeps the names alive */
    for (struct slice name; count < MOST_SUGGESTED && slice_next(&rest, ",", &name);)
        names[count++] = lua_pushlstring(lua, name.start, name.length);
    for (lua_pushnil(lua); count < MOST_SUGGESTED && lua_next(lua, table); lua_pop(lua, 1))
        names[count++] = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";
    sandbox_spend(lua, 100 * count);
    qsort(names, count, sizeof(*names), by_text); /* Lua's order differs from run to run */

    const char *nearest = settings_nearest(key, names, count);
    if (!nearest)
        return luaL_error(lua, "%s has no field '%s'", noun, key);
    return luaL_error(lua, "%s has no field '%s'; did you mean '%s'?", noun, key, nearest);
}

static int read_missing(lua_State *lua)
{
    const char *known = lua_tostring(lua, lua_upvalueindex(2));

    if (slice_listed(slice_of(luaL_tolstring(lua, 2, NULL)), known))
        return 0;
    return api_refuse_key(lua, lua_tostring(lua, lua_upvalueindex(1)), 1, known);
}

void api_make_strict(lua_State *lua, const char *noun, const char *known)
{
    lua_createtable(lua, 0, 2);
    api_set_flag(lua, "__metatable", false);
    lua_pushstring(lua, noun);
    lua_pushstring(lua, known);
    lua_pushcclosure(lua, read_missing, 2);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}

static int next_entry(lua_State *lua)
{
    lua_settop(lua, 2);
    return lua_next(lua, lua_upvalueindex(1)) ? 2 : 0;
}

void api_make_iterator(lua_State *lua)
{
    lua_pushcclosure(lua, next_entry, 1);
}

void api_push_proxy(lua_State *lua, const luaL_Reg *methods)
{
    lua_newuserdatauv(lua, 0, 0);
    lua_createtable(lua, 0, 4);
    api_set_flag(lua, "__metatable", false);
    lua_rotate(lua, -3, -1);
    luaL_setfuncs(lua, methods, 1);
    lua_setmetatable(lua, -2);
}
