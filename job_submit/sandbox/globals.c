#include "job_submit/sandbox/globals.h"

#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include "common/problem.h"
#include "job_submit/sandbox/budget_meter.h"
#include "job_submit/sandbox/metatable.h"
#include "job_submit/sandbox/string_library.h"
#include "job_submit/sandbox/table_library.h"

/* Names are listed so that a newer Lua cannot bring in a function that nobody has looked at. */
static const struct library {
    const char *name;
    lua_CFunction open;
    const char *kept; /* each with a space on both sides */
} LIBRARIES[] = {
    {LUA_GNAME, luaopen_base,
     " _G _VERSION assert error getmetatable ipairs next pairs pcall rawequal rawget rawlen rawset"
     " select tonumber tostring type xpcall "},
    {LUA_STRLIBNAME, luaopen_string,
     " byte char format len lower pack packsize reverse sub unpack upper "},
    {LUA_TABLIBNAME, luaopen_table, " pack sort "},
    /* No random numbers: they are seeded from the time, and a verdict must be repeatable. */
    {LUA_MATHLIBNAME, luaopen_math,
     " abs acos asin atan ceil cos deg exp floor fmod huge log max maxinteger min mininteger modf"
     " pi rad sin sqrt tan tointeger type ult "},
    {LUA_UTF8LIBNAME, luaopen_utf8, " char charpattern codepoint codes len offset "},
};

static void open_library(lua_State *lua, const struct library *library)
{
    luaL_requiref(lua, library->name, library->open, true);
    int table = lua_gettop(lua);
    for (lua_pushnil(lua); lua_next(lua, table); lua_settop(lua, table + 1)) {
        if (strstr(library->kept, lua_pushfstring(lua, " %s ", lua_tostring(lua, table + 1))))
            continue;
        lua_pushvalue(lua, table + 1);
        lua_pushnil(lua);
        lua_rawset(lua, table);
    }
    lua_pop(lua, 1);
}

/* A guard has Lua's own function as its upvalue, and runs it in the same call frame. */
static int call_guarded(lua_State *lua)
{
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

/* An error raised by the hook reaches its handler with hooks still off. */
static int handle_unless_stopped(lua_State *lua)
{
    if (budget_meter_of(lua)->result != SANDBOX_OK)
        return 1;
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, 1);
    return 1;
}

static void enclose_argument(lua_State *lua, int argument, lua_CFunction wrapper)
{
    lua_pushvalue(lua, argument);
    lua_pushcclosure(lua, wrapper, 1);
    lua_replace(lua, argument);
}

static int guard_xpcall(lua_State *lua)
{
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    enclose_argument(lua, 2, handle_unless_stopped);
    return call_guarded(lua);
}

static int compare_and_spend(lua_State *lua)
{
    budget_meter_spend_operation(lua);
    if (lua_isnil(lua, lua_upvalueindex(1))) {
        lua_pushboolean(lua, lua_compare(lua, 1, 2, LUA_OPLT));
        return 1;
    }
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, 2, 1);
    return 1;
}

static int guard_sort(lua_State *lua)
{
    luaL_checkany(lua, 1);
    lua_settop(lua, 2);
    luaL_argexpected(lua, lua_isnil(lua, 2) || lua_isfunction(lua, 2), 2, "function");
    enclose_argument(lua, 2, compare_and_spend);
    return call_guarded(lua);
}

/* One call could scan the same long string a million times, so each copy counts as memory. */
static int guard_arguments(lua_State *lua)
{
    size_t bytes = 0;
    for (int argument = lua_gettop(lua); argument > 0; argument--)
        if (lua_type(lua, argument) == LUA_TSTRING)
            bytes += lua_rawlen(lua, argument);
    budget_meter_require_room(lua, 1, bytes);
    sandbox_spend(lua, (size_t)lua_gettop(lua) + bytes / SANDBOX_BYTES_PER_STEP);
    return call_guarded(lua);
}

static const struct guard {
    const char *library;
    const char *name;
    lua_CFunction function;
} GUARDS[] = {
    {LUA_GNAME, "xpcall", guard_xpcall},       {LUA_TABLIBNAME, "sort", guard_sort},
    {LUA_STRLIBNAME, "char", guard_arguments}, {LUA_STRLIBNAME, "format", guard_arguments},
    {LUA_STRLIBNAME, "pack", guard_arguments}, {LUA_MATHLIBNAME, "max", guard_arguments},
    {LUA_MATHLIBNAME, "min", guard_arguments}, {LUA_UTF8LIBNAME, "char", guard_arguments},
};

static int refuse_undefined_global(lua_State *lua)
{
    return luaL_error(lua, "undefined global '%s'", luaL_tolstring(lua, 2, NULL));
}

void globals_open(lua_State *lua)
{
    const int top = lua_gettop(lua);

    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++)
        open_library(lua, &LIBRARIES[i]);
    for (const struct guard *guard = GUARDS; guard < GUARDS + COUNT_OF(GUARDS); guard++) {
        lua_getglobal(lua, guard->library);
        lua_getfield(lua, -1, guard->name);
        lua_pushcclosure(lua, guard->function, 1);
        lua_setfield(lua, -2, guard->name);
        lua_pop(lua, 1);
    }
    lua_register(lua, "setmetatable", metatable_set);
    lua_getglobal(lua, LUA_STRLIBNAME);
    luaL_setfuncs(lua, STRING_LIBRARY, 0);
    lua_getglobal(lua, LUA_TABLIBNAME);
    luaL_setfuncs(lua, TABLE_LIBRARY, 0);

    lua_pushliteral(lua, ""); /* hides the metatable that all strings share */
    lua_getmetatable(lua, -1);
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");

    lua_pushglobaltable(lua);
    lua_createtable(lua, 0, 2);
    lua_pushcfunction(lua, refuse_undefined_global);
    lua_setfield(lua, -2, "__index");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    lua_settop(lua, top);
}
