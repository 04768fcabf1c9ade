/* `job.env`: the variables that sbatch sent, without a copy of them all for each job. */
#include <string.h>

#include "job_submit/engine/api.h"

#define VARIABLE_MOST_BYTES (128 * KIB) /* what execve() takes */

static int read_variable(lua_State *lua)
{
    const struct request *job = api_eval(lua)->job;

    eval_state_read_private(api_eval(lua), "env");
    sandbox_spend(lua, job->env_count);
    lua_pushstring(lua, request_getenv(job, luaL_checkstring(lua, 2)));
    return 1;
}

static int write_variable(lua_State *lua)
{
    struct eval_state *eval = api_rewriting_eval(lua);
    const char *name = luaL_checkstring(lua, 2);
    const char *value = lua_isnil(lua, 3) ? NULL : api_join(lua, 3, name, ",").start;
    const char *old = value ? request_getenv(eval->job, name) : NULL;

    sandbox_spend(lua, value ? eval->job->env_count : 0);
    if (old && strcmp(old, value) == 0) /* the user's own value may be of any length */
        return 0;
    if (!*name || strchr(name, '=') || strlen(name) + slice_of(value).length >= VARIABLE_MOST_BYTES)
        return luaL_error(lua, "job.env cannot take that name or so long a value");
    name = arena_string(eval->arena, name);
    value = arena_string(eval->arena, value);
    if (!eval->arena->failed)
        eval_state_set_env(eval, name, value);
    return 0;
}

static int list_variables(lua_State *lua)
{
    const struct request *job = api_eval(lua)->job;

    eval_state_read_private(api_eval(lua), "env");
    lua_newtable(lua);
    for (size_t i = job->env_count; i-- > 0;) {
        const char *equals = job->env[i] ? strchr(job->env[i], '=') : NULL;

        sandbox_spend(lua, 4);
        if (!equals)
            continue;
        lua_pushlstring(lua, job->env[i], (size_t)(equals - job->env[i]));
        lua_pushstring(lua, equals + 1);
        lua_rawset(lua, -3);
    }
    for (const struct env_edit *edit = job->env_edits; edit; edit = edit->older) {
        sandbox_spend(lua, job->env_count);
        api_set_text(lua, edit->name, request_getenv(job, edit->name));
    }
    api_make_iterator(lua);
    return 1;
}

void api_push_environment(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        {"__index", read_variable},
        {"__newindex", write_variable},
        {"__pairs", list_variables},
        {0},
    };

    if (lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_ENVIRONMENT) != LUA_TNIL)
        return;
    api_push_proxy(lua, methods);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_ENVIRONMENT);
}
