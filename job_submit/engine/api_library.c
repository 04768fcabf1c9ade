/* The global `conduct`: typed defaults for settings, and a few helpers. */
#include "common/ascii.h"
#include "job_submit/engine/api.h"
#include "job_submit/tags/spelling.h"

#define WORD_MOST_BYTES 64

static int refuse_comparison(lua_State *lua)
{
    return luaL_error(lua, "conduct.duration() and its like give a default, not a value: "
                           "put it in settings, and compare with ctx.settings.NAME");
}

/* A default whose type Lua's own types cannot tell: {type, value, choices}. */
static int declare(lua_State *lua, enum policy_value_type type)
{
    static const luaL_Reg methods[] = {
        {"__lt", refuse_comparison}, {"__le", refuse_comparison}, {0}};

    luaL_optstring(lua, 1, NULL);
    lua_createtable(lua, 0, 3);
    api_set_number(lua, "type", type);
    api_set_text(lua, "value", lua_gettop(lua) > 1 ? lua_tostring(lua, 1) : NULL);
    lua_createtable(lua, 0, 3);
    api_set_flag(lua, "__metatable", false);
    luaL_setfuncs(lua, methods, 0);
    lua_setmetatable(lua, -2);
    return 1;
}

static int duration(lua_State *lua)
{
    return declare(lua, POLICY_MINUTES);
}

static int size(lua_State *lua)
{
    return declare(lua, POLICY_MIB);
}

static int text(lua_State *lua)
{
    return declare(lua, POLICY_TEXT);
}

static int choice(lua_State *lua)
{
    const int count = lua_gettop(lua);

    luaL_checkstring(lua, 1);
    declare(lua, POLICY_CHOICE);
    lua_createtable(lua, count, 0);
    for (int i = 1; i <= count; i++) {
        lua_pushvalue(lua, i);
        lua_rawseti(lua, -2, i);
    }
    lua_setfield(lua, -2, "choices");
    return 1;
}

static bool has_item(lua_State *lua, int list, int value)
{
    for (lua_Integer i = 1; lua_rawgeti(lua, list, i) != LUA_TNIL; i++) {
        const bool found = lua_rawequal(lua, -1, value);
        const size_t bytes = lua_type(lua, -1) == LUA_TSTRING ? lua_rawlen(lua, -1) : 0;

        sandbox_spend(lua, 1 + bytes / SANDBOX_BYTES_PER_STEP);
        lua_pop(lua, 1);
        if (found)
            return true;
    }
    lua_pop(lua, 1);
    return false;
}

/* listed(value or list, list): the first of the values that is in the list. */
static int listed(lua_State *lua)
{
    luaL_checktype(lua, 2, LUA_TTABLE);
    lua_settop(lua, 2);
    if (!lua_istable(lua, 1)) {
        lua_pushvalue(lua, 1);
        return has_item(lua, 2, 3);
    }
    for (lua_Integer i = 1; lua_rawgeti(lua, 1, i) != LUA_TNIL; i++) {
        sandbox_spend(lua, 1);
        if (has_item(lua, 2, 3))
            return 1;
        lua_pop(lua, 1);
    }
    return 0;
}

/* filter(list, test): a new list of the items that pass. */
static int filter(lua_State *lua)
{
    lua_Integer count = 0;

    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_settop(lua, 2);
    lua_newtable(lua);
    for (lua_Integer i = 1; lua_rawgeti(lua, 1, i) != LUA_TNIL; i++) {
        sandbox_spend(lua, 4);
        lua_pushvalue(lua, 2);
        lua_pushvalue(lua, 4);
        lua_call(lua, 1, 1);
        if (lua_toboolean(lua, 5)) {
            lua_pushvalue(lua, 4);
            lua_rawseti(lua, 3, ++count);
        }
        lua_settop(lua, 3);
    }
    lua_settop(lua, 3);
    return 1;
}

/* says(name or nil, word) */
static int says(lua_State *lua)
{
    size_t name_length = 0, word_length = 0;
    const char *name = luaL_optlstring(lua, 1, "", &name_length);
    const char *word = luaL_checklstring(lua, 2, &word_length);

    luaL_argcheck(lua, word_length <= WORD_MOST_BYTES && ascii_is_letter(*word), 2,
                  "a word expected");
    sandbox_spend(lua, name_length + word_length);
    lua_pushboolean(lua, spelling_affirms(name, word));
    return 1;
}

void api_push_library(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"duration", duration}, {"size", size},     {"text", text}, {"choice", choice},
        {"listed", listed},     {"filter", filter}, {"says", says}, {0},
    };

    lua_createtable(lua, 0, COUNT_OF(functions));
    luaL_setfuncs(lua, functions, 0);
    api_make_strict(lua, "conduct", "");
}
