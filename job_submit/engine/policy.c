#include "job_submit/engine/policy.h"

#include <stdlib.h>
#include <string.h>

#include "job_submit/engine/api.h"

static int load(lua_State *lua)
{
    struct policy *policy = sandbox_owner(lua);
    struct slice source = policy->source;

    api_push_library(lua);
    lua_setglobal(lua, "conduct");
    api_push_job(lua);
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_JOB);
    api_push_context(lua);
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_CONTEXT);

    slice_skip(&source, "\xEF\xBB\xBF"); /* the byte-order mark of a Windows editor */
    sandbox_load(lua, policy->path, source.start, source.length);
    lua_call(lua, 0, 1);
    api_read_declaration(lua, policy);
    return 0;
}

/* Lua names the file itself, but only while the file's code is running. */
static void name_file(const char *path, struct problem *problem)
{
    const char *slash = strrchr(path, '/');
    const struct problem bare = *problem;

    if (!strstr(bare.text, slash ? slash + 1 : path))
        problem_set(problem, "%s: %s", path, bare.text);
}

static int start(struct policy *policy, struct sandbox_budget budget, struct problem *problem)
{
    if (!policy->arena.failed) {
        policy->sandbox = sandbox_create(budget, policy, problem);
        if (!policy->sandbox || sandbox_run(policy->sandbox, load, problem) != SANDBOX_OK)
            return -1;
    }
    return policy->arena.failed ? problem_set(problem, "ran out of memory") : 0;
}

struct policy *policy_create(const char *id, const char *path, struct slice source,
                             struct sandbox_budget budget, struct problem *problem)
{
    struct policy *policy = calloc(1, sizeof(*policy));

    if (!policy) {
        problem_set(problem, "%s: ran out of memory", path);
        return NULL;
    }
    policy->id = arena_string(&policy->arena, id);
    policy->path = arena_string(&policy->arena, path);
    policy->source = (struct slice){arena_slice(&policy->arena, source), source.length};
    if (start(policy, budget, problem) < 0) {
        name_file(path, problem);
        policy_destroy(policy);
        return NULL;
    }
    return policy;
}

void policy_destroy(struct policy *policy)
{
    if (!policy)
        return;
    sandbox_destroy(policy->sandbox);
    arena_free(&policy->arena);
    free(policy);
}

const struct option *policy_option(const struct policy *policy, struct slice name)
{
    for (size_t i = 0; i < policy->option_count; i++)
        if (slice_is(name, policy->option_specs[i].name))
            return &policy->option_specs[i];
    return NULL;
}

static int call(lua_State *lua)
{
    struct policy *policy = sandbox_owner(lua);

    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_HOOKS + policy->trial->hook);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_JOB);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_CONTEXT);
    api_update_settings(lua, policy);
    lua_call(lua, 2, 0);
    return 0;
}

enum sandbox_result policy_call(struct policy *policy, struct trial *trial, struct problem *problem)
{
    policy->trial = trial;

    const enum sandbox_result result = sandbox_run(policy->sandbox, call, problem);
    policy->trial = NULL;
    return result;
}
