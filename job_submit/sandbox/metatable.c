#include "job_submit/sandbox/metatable.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>

#include "job_submit/sandbox/budget_meter.h"

enum {
    OBJECT = 1, /* places on the stack */
    ORIGINAL,
    COPY,
    REPLACEABLE = 1, /* a key of the copy: its __metatable is ours, and protects nothing */
};

/* The key and the value are on top. */
static void copy_metamethod(lua_State *lua)
{
    const char *name = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2) : "";

    if (strncmp(name, "__", 2) != 0)
        return;
    if (strcmp(name, "__gc") == 0 || strcmp(name, "__mode") == 0)
        luaL_error(lua, "a metatable may not have %s", name);
    if (strcmp(name, "__call") == 0 && !lua_isfunction(lua, -1))
        luaL_error(lua, "__call must be a function");
    lua_pushvalue(lua, -2);
    lua_pushvalue(lua, -2);
    lua_rawset(lua, COPY);
}

static bool copy_has(lua_State *lua, const char *name)
{
    const bool has = lua_getfield(lua, COPY, name) != LUA_TNIL;

    lua_pop(lua, 1);
    return has;
}

/* For the common `setmetatable(object, self); self.__index = self`. */
static int index_late(lua_State *lua)
{
    lua_settop(lua, 2);
    budget_meter_spend_operation(lua);
    lua_pushliteral(lua, "__index");

    const int type = lua_rawget(lua, lua_upvalueindex(1));
    if (type == LUA_TFUNCTION) {
        lua_insert(lua, 1);
        lua_call(lua, 2, 1);
    } else if (type != LUA_TNIL) {
        lua_insert(lua, 2);
        lua_gettable(lua, 2);
    }
    return 1;
}

static void push_copy(lua_State *lua)
{
    lua_createtable(lua, 1, 2);
    for (lua_pushnil(lua); lua_next(lua, ORIGINAL); lua_pop(lua, 1)) {
        budget_meter_spend_operation(lua);
        copy_metamethod(lua);
    }
    if (!copy_has(lua, "__index")) {
        lua_pushvalue(lua, ORIGINAL);
        lua_pushcclosure(lua, index_late, 1);
        lua_setfield(lua, COPY, "__index");
    }
    if (!copy_has(lua, "__metatable")) {
        lua_pushvalue(lua, ORIGINAL);
        lua_setfield(lua, COPY, "__metatable");
        lua_pushboolean(lua, true);
        lua_rawseti(lua, COPY, REPLACEABLE);
    }
}

int metatable_set(lua_State *lua)
{
    const int type = lua_type(lua, ORIGINAL);

    luaL_checktype(lua, OBJECT, LUA_TTABLE);
    luaL_argexpected(lua, type == LUA_TNIL || type == LUA_TTABLE, ORIGINAL, "nil or table");
    if (lua_getmetatable(lua, OBJECT) && lua_rawgeti(lua, -1, REPLACEABLE) == LUA_TNIL)
        return luaL_error(lua, "cannot change a protected metatable");
    lua_settop(lua, ORIGINAL);
    if (type == LUA_TTABLE)
        push_copy(lua);
    lua_setmetatable(lua, OBJECT);
    lua_settop(lua, OBJECT);
    return 1;
}
