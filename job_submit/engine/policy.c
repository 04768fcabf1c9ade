#include "job_submit/engine/policy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "job_submit/engine/api.h"

/* Leaves what the file returns on the stack. */
static void run_source(lua_State *lua)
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
}

static int load(lua_State *lua)
{
    run_source(lua);
    api_read_declaration(lua, sandbox_owner(lua));
    return 0;
}

static int load_again(lua_State *lua)
{
    run_source(lua);
    api_keep_hooks(lua);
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

static enum sandbox_result start(struct policy *policy, struct problem *problem)
{
    enum sandbox_result result = SANDBOX_STARVED;

    if (!policy->arena.failed)
        policy->sandbox = sandbox_create(policy->budget, policy, problem);
    if (policy->sandbox)
        result = sandbox_run(policy->sandbox, load, problem);
    if (!policy->arena.failed)
        return result;
    problem_set(problem, "ran out of memory");
    return SANDBOX_STARVED;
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
    policy->budget = budget;

    const enum sandbox_result result = start(policy, problem);
    if (result != SANDBOX_OK) {
        name_file(path, problem);
        policy_destroy(policy);
        errno = result == SANDBOX_STARVED ? ENOMEM : EINVAL;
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

    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_HOOKS + policy->eval->hook);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_JOB);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_CONTEXT);
    api_update_settings(lua, policy);
    lua_call(lua, 2, 0);
    return 0;
}

static enum sandbox_result enter_lua(struct policy *policy, struct call_cache *cache,
                                     struct problem *problem)
{
    struct eval_state *eval = policy->eval;

    eval->draft = cache ? call_cache_draft(cache, eval) : NULL;

    const enum sandbox_result result = sandbox_run(policy->sandbox, call, problem);
    if (result == SANDBOX_OK && eval->draft && !eval->arena->failed)
        call_cache_keep(cache);
    return result;
}

enum sandbox_result policy_call(struct policy *policy, struct eval_state *eval,
                                struct problem *problem)
{
    struct call_cache *cache = policy->caches[eval->hook];

    policy->eval = eval;

    const enum sandbox_result result =
        cache && call_cache_follow(cache, eval) ? SANDBOX_OK : enter_lua(policy, cache, problem);
    policy->eval = NULL;
    if (result == SANDBOX_OUT_OF_MEMORY || result == SANDBOX_STARVED)
        policy_renew(policy);
    return result;
}
