#include "job_submit/sandbox/table_library.h"

#include <limits.h>

#include "job_submit/sandbox/budget_meter.h"

enum {
    LIST = 1, /* the first argument of them all */
};

/* Lua's integers wrap round, and a __len may return any of them. */
static lua_Integer plus(lua_Integer index, lua_Unsigned offset)
{
    return (lua_Integer)((lua_Unsigned)index + offset);
}

static lua_Unsigned distance(lua_Integer first, lua_Integer last)
{
    return (lua_Unsigned)last - (lua_Unsigned)first;
}

/* A userdata may act as a list through its metatable. */
static void check_list(lua_State *lua, int argument)
{
    if (lua_type(lua, argument) != LUA_TUSERDATA)
        luaL_checktype(lua, argument, LUA_TTABLE);
}

static lua_Integer last_index(lua_State *lua, int argument)
{
    return lua_isnoneornil(lua, argument) ? luaL_len(lua, LIST) : luaL_checkinteger(lua, argument);
}

static void push_element(lua_State *lua, lua_Integer index)
{
    budget_meter_spend_operation(lua);
    lua_geti(lua, LIST, index);
}

/* Copies list[first..last] to target[to..], in the order that is right if they overlap. */
static void copy_range(lua_State *lua, lua_Integer first, lua_Integer last, int target,
                       lua_Integer to)
{
    if (first > last)
        return;
    bool backwards = to > first && to <= last && lua_compare(lua, LIST, target, LUA_OPEQ);
    lua_Unsigned span = distance(first, last);
    for (lua_Unsigned done = 0; done <= span; done++) {
        lua_Unsigned offset = backwards ? span - done : done;
        push_element(lua, plus(first, offset));
        lua_seti(lua, target, plus(to, offset));
    }
}

static int table_insert(lua_State *lua)
{
    check_list(lua, LIST);
    int arguments = lua_gettop(lua);
    if (arguments != 2 && arguments != 3)
        return luaL_error(lua, "wrong number of arguments to 'insert'");
    lua_Integer length = luaL_len(lua, LIST);
    lua_Integer position = plus(length, 1);
    if (arguments == 3) {
        position = luaL_checkinteger(lua, 2);
        luaL_argcheck(lua, position >= 1 && position - 1 <= length, 2, "position out of bounds");
        copy_range(lua, position, length, LIST, plus(position, 1));
    }
    lua_seti(lua, LIST, position);
    return 0;
}

static int table_remove(lua_State *lua)
{
    check_list(lua, LIST);
    lua_Integer length = luaL_len(lua, LIST);
    lua_Integer position = luaL_optinteger(lua, 2, length);
    luaL_argcheck(lua, position == length || (position >= 1 && position - 1 <= length), 2,
                  "position out of bounds");
    lua_geti(lua, LIST, position);
    if (position < length)
        copy_range(lua, position + 1, length, LIST, position);
    lua_pushnil(lua);
    lua_seti(lua, LIST, position < length ? length : position);
    return 1;
}

static int table_move(lua_State *lua)
{
    lua_Integer first = luaL_checkinteger(lua, 2);
    lua_Integer last = luaL_checkinteger(lua, 3);
    lua_Integer to = luaL_checkinteger(lua, 4);
    int target = lua_isnoneornil(lua, 5) ? LIST : 5;
    check_list(lua, LIST);
    check_list(lua, target);
    if (first <= last) {
        lua_Unsigned span = distance(first, last);
        luaL_argcheck(lua, span < LUA_MAXINTEGER, 3, "too many elements to move");
        luaL_argcheck(lua, span <= distance(to, LUA_MAXINTEGER), 4, "destination wrap around");
    }
    copy_range(lua, first, last, target, to);
    lua_pushvalue(lua, target);
    return 1;
}

static int table_concat(lua_State *lua)
{
    check_list(lua, LIST);
    size_t separator_length;
    const char *separator = luaL_optlstring(lua, 2, "", &separator_length);
    lua_Integer first = luaL_optinteger(lua, 3, 1);
    lua_Integer last = last_index(lua, 4);

    luaL_Buffer joined;
    luaL_buffinit(lua, &joined);
    for (lua_Integer index = first; index <= last; index++) {
        push_element(lua, index);
        if (!lua_isstring(lua, -1))
            return luaL_error(lua, "invalid value (%s) at index %I in table for 'concat'",
                              luaL_typename(lua, -1), index);
        luaL_addvalue(&joined);
        if (index == last)
            break;
        luaL_addlstring(&joined, separator, separator_length);
    }
    luaL_pushresult(&joined);
    return 1;
}

static int table_unpack(lua_State *lua)
{
    lua_Integer first = luaL_optinteger(lua, 2, 1);
    lua_Integer last = last_index(lua, 3);
    if (first > last)
        return 0;
    lua_Unsigned span = distance(first, last);
    if (span >= INT_MAX || !lua_checkstack(lua, (int)span + 1))
        return luaL_error(lua, "too many results to unpack");
    for (lua_Unsigned offset = 0; offset <= span; offset++)
        push_element(lua, plus(first, offset));
    return (int)span + 1;
}

const luaL_Reg TABLE_LIBRARY[] = {
    {"concat", table_concat}, {"insert", table_insert}, {"move", table_move},
    {"remove", table_remove}, {"unpack", table_unpack}, {NULL, NULL},
};
