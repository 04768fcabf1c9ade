/* `require`, and the running of a policy's files. */
#include <string.h>

#include "job_submit/engine/api.h"

/* The key in Lua's registry of what each module has returned, by its file's name. */
#define MODULES "conduct.modules"

void api_run_file(lua_State *lua, const char *name)
{
    struct policy *policy = sandbox_owner(lua);
    const char *path = lua_pushfstring(lua, "%s/%s", policy->folder, name);
    struct problem problem = {"ran out of memory"};
    const struct source *file = policy_file(policy, name, path, &problem);
    struct slice source = file ? file->content : slice_of("");

    if (!file)
        luaL_error(lua, "%s", problem.text);
    slice_skip(&source, "\xEF\xBB\xBF"); /* the byte-order mark of a Windows editor */
    sandbox_load(lua, path, source.start, source.length);
    lua_call(lua, 0, 1);
    lua_remove(lua, -2);
}

int api_require(lua_State *lua)
{
    const struct policy *policy = sandbox_owner(lua);
    size_t length;
    const char *name = luaL_checklstring(lua, 1, &length);

    /* So no job waits for the disk, and a call reaches only the modules that purity.c finds. */
    if (policy->eval)
        return luaL_error(lua, "require works only while a policy loads: put it at the top");
    sandbox_spend(lua, 100 + length / SANDBOX_BYTES_PER_STEP);
    if (length == 0 || strspn(name, POLICY_NAME_BYTES) != length)
        return luaL_error(lua,
                          "require takes the NAME of " MODULE_FOLDER "/NAME.lua, which has only "
                          "letters, digits, - and _; \"%s\" is none",
                          text_excerpt(name).text);

    const char *file_name = lua_pushfstring(lua, MODULE_FOLDER "/%s.lua", name);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, MODULES);
    const int modules = lua_gettop(lua);
    const int type = lua_getfield(lua, modules, file_name);

    if (type == LUA_TLIGHTUSERDATA)
        return luaL_error(lua, "%s is required in a circle, or again after it failed", file_name);
    if (type != LUA_TNIL)
        return 1;
    lua_pushlightuserdata(lua, NULL); /* marks it as loading: no Lua code can make such a value */
    lua_setfield(lua, modules, file_name);
    api_run_file(lua, file_name);
    if (lua_isnil(lua, -1))
        lua_pushboolean(lua, true);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, modules, file_name);
    return 1;
}
