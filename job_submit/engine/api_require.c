/* `require`, `conduct.lines`, and the running of a policy's files. */
#include <string.h>

#include "common/ascii.h"
#include "common/utf8.h"
#include "job_submit/engine/api.h"

/* The key in Lua's registry of what each module has returned, by its file's name. */
#define MODULES "conduct.modules"

/* Pushes the file's path. Its content lacks the byte-order mark of a Windows editor. */
static struct slice read_file(lua_State *lua, const char *name)
{
    struct policy *policy = sandbox_owner(lua);
    const char *path = lua_pushfstring(lua, "%s/%s", policy->folder, name);
    struct problem problem = {"ran out of memory"};
    const struct source *file = policy_file(policy, name, path, &problem);
    struct slice content = file ? file->content : slice_of("");

    if (!file)
        luaL_error(lua, "%s", problem.text);
    slice_skip(&content, UTF8_BYTE_ORDER_MARK);
    return content;
}

void api_run_file(lua_State *lua, const char *name)
{
    const struct slice source = read_file(lua, name);

    sandbox_load(lua, lua_tostring(lua, -1), source.start, source.length);
    lua_call(lua, 0, 1);
    lua_remove(lua, -2);
}

int api_lines(lua_State *lua)
{
    const struct policy *policy = sandbox_owner(lua);
    size_t length;
    const char *name = luaL_checklstring(lua, 1, &length);
    lua_Integer count = 0;

    if (policy->eval)
        return luaL_error(lua, "conduct.lines works only while a policy loads: put it at the top");
    sandbox_spend(lua, 100 + length / SANDBOX_BYTES_PER_STEP);
    if (strlen(name) != length || !sources_is_list(name))
        return luaL_error(lua,
                          "conduct.lines takes a file in the policy folder itself, such as "
                          "projects.txt: no hidden one, policy or examples, and with only letters, "
                          "digits, dots, - and _ in its name; \"%s\" is none",
                          text_excerpt(name).text);

    struct slice rest = read_file(lua, name);
    sandbox_spend(lua, rest.length / SANDBOX_BYTES_PER_STEP);
    if (memchr(rest.start, '\0', rest.length) || !utf8_is_valid(rest.start, rest.length))
        return luaL_error(lua, "%s is not UTF-8 text; save it as that", lua_tostring(lua, -1));
    lua_newtable(lua);
    for (struct slice line; slice_next(&rest, "\r\n", &line);) {
        sandbox_spend(lua, 4);
        while (line.length > 0 && ascii_is_space(line.start[line.length - 1]))
            line.length--;
        while (line.length > 0 && ascii_is_space(*line.start))
            line = (struct slice){line.start + 1, line.length - 1};
        if (line.length == 0)
            continue;
        lua_pushlstring(lua, line.start, line.length);
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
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
