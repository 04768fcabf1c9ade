#include "job_submit/engine/policy_run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "job_submit/engine/api.h"

/* Leaves what the policy's file returns on the stack. */
static void run_policy(lua_State *lua)
{
    const struct policy *policy = sandbox_owner(lua);

    lua_register(lua, "require", api_require);
    api_push_library(lua);
    lua_setglobal(lua, "conduct");
    api_push_job(lua);
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_JOB);
    api_push_context(lua);
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_CONTEXT);
    api_run_file(lua, lua_pushfstring(lua, "%s.lua", policy->id));
    lua_remove(lua, -2);
}

static int load(lua_State *lua)
{
    run_policy(lua);
    api_read_declaration(lua, sandbox_owner(lua));
    return 0;
}

static int load_again(lua_State *lua)
{
    run_policy(lua);
    api_keep_hooks(lua);
    return 0;
}

struct policy *policy_create(const char *folder, const char *id, const struct source *stored,
                             struct sandbox_budget budget, struct problem *problem)
{
    struct policy *policy = calloc(1, sizeof(*policy));
    enum sandbox_result result = SANDBOX_STARVED;
    struct problem found;

    if (policy) {
        policy->id = arena_string(&policy->arena, id);
        policy->folder = arena_string(&policy->arena, folder);
        policy->path = arena_printf(&policy->arena, "%s/%s.lua", folder, id);
        policy->budget = budget;
        policy->reads_folder = !stored;
        if (stored)
            sources_add_policy(&policy->sources, stored);
        policy->arena.failed |= policy->sources.arena.failed;
        if (!policy->arena.failed)
            policy->sandbox = sandbox_create(budget, policy, &found);
        if (policy->sandbox)
            result = sandbox_run(policy->sandbox, load, &found);
        policy->reads_folder = false;
    }
    if (!policy || policy->arena.failed) {
        problem_set(problem, "%s/%s.lua: ran out of memory", folder, id);
        result = SANDBOX_STARVED;
    } else if (result == SANDBOX_OK) {
        return policy;
    } else if (strstr(found.text, strrchr(policy->path, '/') + 1)) {
        problem_set(problem, "%s", found.text);
    } else { /* Lua names the file itself, but only while the file's own code is running */
        problem_set(problem, "%s: %s", policy->path, found.text);
    }
    policy_destroy(policy);
    errno = result == SANDBOX_STARVED ? ENOMEM : EINVAL;
    return NULL;
}

void policy_destroy(struct policy *policy)
{
    if (!policy)
        return;
    sandbox_destroy(policy->sandbox);
    sources_free(&policy->sources);
    arena_free(&policy->arena);
    free(policy);
}

int policy_renew(struct policy *policy)
{
    struct sandbox *fresh = sandbox_create(policy->budget, policy, NULL);

    if (!fresh || sandbox_run(fresh, load_again, NULL) != SANDBOX_OK) {
        sandbox_destroy(fresh);
        return -1;
    }
    sandbox_destroy(policy->sandbox);
    policy->sandbox = fresh;
    policy->cluster_serial = 0;
    policy->values_shown = NULL;
    return 0;
}

static int call(lua_State *lua)
{
    struct policy *policy = sandbox_owner(lua);

    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_HOOKS + policy->eval->hook);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_JOB);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_CONTEXT);
    api_update_settings(lua, policy);
    lua_call(lua, 2, 0);
    return 0;
}

enum sandbox_result policy_call(struct policy *policy, struct eval_state *eval,
                                struct problem *problem)
{
    struct call_cache *cache = policy->caches[eval->hook];
    enum sandbox_result result = SANDBOX_OK;

    policy->eval = eval;
    if (!cache || !call_cache_follow(cache, eval)) {
        eval->draft = cache ? call_cache_draft(cache, eval) : NULL;
        result = sandbox_run(policy->sandbox, call, problem);
        if (result == SANDBOX_OK && eval->draft && !eval->arena->failed)
            call_cache_keep(cache);
    }
    policy->eval = NULL;
    if (result == SANDBOX_OUT_OF_MEMORY || result == SANDBOX_STARVED)
        policy_renew(policy);
    return result;
}
