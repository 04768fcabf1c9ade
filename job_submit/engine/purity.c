#include "job_submit/engine/purity.h"

#include <string.h>

#include "common/hash.h"
#include "job_submit/engine/api.h"
#include "job_submit/engine/policy_run.h"

#define HARM "The controller reuses a pure policy's earlier answers, so jobs could get round it."

/* Going through all of a policy's data is our work, and must not use up the policy's budget. */
static const struct sandbox_budget ample = {.milliseconds = 1000, .bytes = 256 * MIB};

/* Places on the stack while a policy's data is gone through. */
enum {
    DIGESTS = 1, /* from a variable's name to a digest of all that it holds */
    OWNERS,      /* from each table and function that was found to that variable's name */
    QUEUE,       /* those tables and functions, in the order in which they were found */
    OBJECT,      /* the one that is being read */
    OWNER,
};

/* Its address is the key in Lua's registry of the digests from before a call. */
static const char digests_key;

/* Tables and functions count by their address. */
static uint64_t hash_value(lua_State *lua, uint64_t hash, int index)
{
    const int type = lua_type(lua, index);
    uint64_t number = (uintptr_t)lua_topointer(lua, index) + (uint64_t)lua_toboolean(lua, index);

    if (type == LUA_TSTRING) {
        number = hash_text(lua_rawlen(lua, index), lua_tostring(lua, index));
    } else if (lua_isinteger(lua, index)) {
        number = (uint64_t)lua_tointeger(lua, index);
    } else if (type == LUA_TNUMBER) {
        const double real = lua_tonumber(lua, index);

        memcpy(&number, &real, sizeof(number));
    }
    /* Without the shift, two items that swap places would often leave the same sum. */
    hash = hash_number(hash, number);
    return hash_number(hash ^ (hash >> 32), (uint64_t)type);
}

static void enqueue(lua_State *lua, int index, int name)
{
    const bool has_parts =
        lua_istable(lua, index) || (lua_isfunction(lua, index) && !lua_iscfunction(lua, index));

    lua_pushvalue(lua, index);
    if (lua_rawget(lua, OWNERS) == LUA_TNIL && has_parts) {
        lua_pushvalue(lua, index);
        lua_pushvalue(lua, name);
        lua_rawset(lua, OWNERS);
        lua_pushvalue(lua, index);
        lua_rawseti(lua, QUEUE, (lua_Integer)lua_rawlen(lua, QUEUE) + 1);
    }
    lua_pop(lua, 1);
}

/*
 * Takes a key of the object, its value and the name that they go by, and leaves only the key. A
 * digest is a sum, so that the order of a table's entries does not matter.
 */
static void add_entry(lua_State *lua)
{
    const int name = lua_gettop(lua), value = name - 1, key = name - 2;
    const uint64_t hash =
        hash_value(lua, hash_value(lua, hash_value(lua, HASH_START, OBJECT), key), value);

    enqueue(lua, key, name);
    enqueue(lua, value, name);
    lua_pushvalue(lua, name);
    lua_rawget(lua, DIGESTS);
    const uint64_t sum = (uint64_t)lua_tointeger(lua, -1) + hash;
    lua_pop(lua, 1);
    lua_pushinteger(lua, (lua_Integer)sum);
    lua_rawset(lua, DIGESTS);
    lua_settop(lua, key);
}

/* The entries of _G and of ctx, whose owners are "" and "ctx.", are variables of their own. */
static void read_table(lua_State *lua)
{
    const char *owner = lua_tostring(lua, OWNER);
    const bool has_variables = !*owner || strcmp(owner, "ctx.") == 0;

    for (lua_pushnil(lua); lua_next(lua, OBJECT); add_entry(lua)) {
        if (lua_type(lua, -2) == LUA_TSTRING && has_variables)
            lua_pushfstring(lua, "%s%s", owner, lua_tostring(lua, -2));
        else
            lua_pushstring(lua, has_variables ? "_G" : owner);
    }
    lua_pushnil(lua);
    if (lua_getmetatable(lua, OBJECT)) {
        lua_pushstring(lua, has_variables ? "_G" : owner);
        add_entry(lua);
    }
}

/* A function's upvalues are the locals of the code around it. */
static void read_function(lua_State *lua)
{
    for (int i = 1;; i++) {
        lua_pushinteger(lua, i);

        const char *name = lua_getupvalue(lua, OBJECT, i);
        if (!name)
            return;
        lua_pushstring(lua, name);
        add_entry(lua);
        lua_pop(lua, 1);
    }
}

/* Takes the value on top. */
static void start_from(lua_State *lua, const char *name)
{
    lua_pushstring(lua, name);
    enqueue(lua, OBJECT, OWNER);
    lua_settop(lua, QUEUE);
}

/* Leaves the digests of all that lasts from one call of the policy to the next. */
static void push_digests(lua_State *lua)
{
    static const char *const cluster_tables[] = {"ctx.kinds", "ctx.cards", "ctx.partitions"};

    for (int place = DIGESTS; place <= QUEUE; place++)
        lua_newtable(lua);
    lua_pushglobaltable(lua);
    start_from(lua, "");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_CONTEXT);
    api_update_settings(lua, sandbox_owner(lua));
    start_from(lua, "ctx.");
    for (size_t i = 0; i < COUNT_OF(cluster_tables); i++) {
        api_push_cluster_table(lua, SLOT_KINDS + i);
        start_from(lua, cluster_tables[i]);
    }
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++) {
        lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_HOOKS + hook);
        start_from(lua, "its functions");
    }

    for (lua_Integer i = 1; lua_rawgeti(lua, QUEUE, i) != LUA_TNIL; i++) {
        lua_pushvalue(lua, OBJECT);
        lua_rawget(lua, OWNERS);
        (lua_istable(lua, OBJECT) ? read_table : read_function)(lua);
        lua_settop(lua, QUEUE);
    }
    lua_settop(lua, DIGESTS);
}

static int remember_data(lua_State *lua)
{
    push_digests(lua);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &digests_key);
    return 0;
}

/* Of `first` and the names in one table whose digest differs in the other, the first in order. */
static const char *first_changed(lua_State *lua, int one, int other, const char *first)
{
    for (lua_pushnil(lua); lua_next(lua, one); lua_pop(lua, 2)) {
        const char *name = lua_tostring(lua, -2);

        lua_getfield(lua, other, name);
        if (!lua_rawequal(lua, -1, -2) && (!first || strcmp(name, first) < 0))
            first = name;
    }
    return first;
}

/* Raises with the name of a variable that has changed. */
static int compare_data(lua_State *lua)
{
    const int earlier = DIGESTS + 1;

    push_digests(lua);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &digests_key);

    const char *name =
        first_changed(lua, DIGESTS, earlier, first_changed(lua, earlier, DIGESTS, NULL));
    if (!name)
        return 0;
    lua_pushstring(lua, name);
    return lua_error(lua);
}

/* Runs one of those two. It takes an eval_state to make ctx.settings and the cluster's tables. */
static enum sandbox_result inspect(const struct rulebook *rulebook, const struct rule *rule,
                                   const struct eval_input *input, lua_CFunction body,
                                   struct problem *problem)
{
    struct verdict unused;
    struct eval_state eval;

    eval_state_init(&eval, rulebook->config, rulebook->catalog, input, &unused);
    eval.rule = rule;
    eval.values = rule->values;
    eval.arena_limit = SIZE_MAX;
    rule->policy->eval = &eval;

    const enum sandbox_result result = sandbox_run(rule->policy->sandbox, body, problem);
    rule->policy->eval = NULL;
    verdict_free(&unused);
    return result;
}

/*
 * Judges the job, and gives a digest of what the rule said and did. It is 0 if the rule failed,
 * after which the engine may have given it a new sandbox.
 */
static uint64_t decide(struct rulebook *rulebook, const char *id, const struct eval_input *input)
{
    struct verdict verdict;
    uint64_t hash = HASH_START;
    const bool failed =
        evaluate(rulebook, input, &verdict) < 0 || verdict_has(&verdict, id, OUTCOME_FAILED);

    for (const struct finding *found = verdict.findings; found; found = found->next)
        if (strcmp(found->rule, id) == 0)
            hash = hash_text(hash_text(hash_number(hash, found->outcome), found->text), found->fix);
    for (const struct change *change = verdict.changes; change; change = change->next)
        if (strcmp(change->rule, id) == 0)
            hash = hash_text(hash_text(hash, change->field), change->value);
    verdict_free(&verdict);
    return failed ? 0 : hash;
}

/* A rule that fails counts as pure here: its examples report the failure. */
static int try_twice(struct rulebook *rulebook, const struct rule *rule,
                     const struct eval_input *input, struct problem *problem)
{
    const struct policy *policy = rule->policy;
    struct problem found;

    if (inspect(rulebook, rule, input, remember_data, &found) != SANDBOX_OK)
        return problem_set(problem, "%s: cannot go through its data: %s", policy->path, found.text);

    const uint64_t first = decide(rulebook, policy->id, input);
    if (!first)
        return 0;

    const enum sandbox_result result = inspect(rulebook, rule, input, compare_data, &found);
    if (result == SANDBOX_ERROR)
        return problem_set(problem,
                           "%s changes `%s`, which outlasts the call. " HARM
                           " Fix: change only locals of the function, or remove `pure = true`.",
                           policy->path, text_excerpt(found.text).text);
    if (result != SANDBOX_OK)
        return problem_set(problem, "%s: cannot go through its data: %s", policy->path, found.text);
    if (decide(rulebook, policy->id, input) != first)
        return problem_set(problem,
                           "%s decides the same job in two ways. " HARM
                           " Fix: go only by job and ctx, or remove `pure = true`.",
                           policy->path);
    return 0;
}

/* The rewrite is also tried alone: the check might clear what the rewrite has left for it. */
static int try_events(struct rulebook *rulebook, const struct rule *rule, struct eval_input input,
                      struct problem *problem)
{
    static const enum stage stages[] = {
        [EVENT_SUBMIT] = STAGE_SUBMIT, [EVENT_UPDATE] = STAGE_EDIT, [EVENT_WAIT] = STAGE_PENDING};
    bool *has_check = &rule->policy->has_hook[HOOK_CHECK];
    const bool had_check = *has_check;
    struct request job = *input.job;
    int result = 0;

    input.job = &job;
    for (enum event event = 0; event < COUNT_OF(stages) && result == 0; event++) {
        input.event = event;
        input.stage = stages[event];
        job.id = event == EVENT_SUBMIT ? UNSET : 1;
        *has_check = false;
        result = try_twice(rulebook, rule, &input, problem);
        *has_check = had_check;
        if (result == 0)
            result = try_twice(rulebook, rule, &input, problem);
    }
    return result;
}

static bool is_pure(const struct rule *rule)
{
    return rule->policy->caches[HOOK_CHECK] != NULL;
}

int purity_check(const struct rulebook *rulebook, const char *id, const struct eval_input *input,
                 struct problem *problem)
{
    const struct rule *rule = rulebook_rule(rulebook, id);

    if (!rule || !is_pure(rule))
        return 0;

    /* Other rules may vary the job unless they are pure, and a grant makes ctx.settings anew. */
    struct rulebook steady = {.config = rulebook->config, .catalog = rulebook->catalog};
    steady.rules = arena_array(&steady.arena, rulebook->rule_count, sizeof(*steady.rules));
    if (!steady.rules)
        return problem_set(problem, "out of memory");
    for (size_t i = 0; i < rulebook->rule_count; i++)
        if (is_pure(&rulebook->rules[i]))
            steady.rules[steady.rule_count++] = rulebook->rules[i];

    struct policy *policy = rule->policy;
    const struct policy kept = *policy;

    policy->budget = ample;
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        policy->caches[hook] = NULL;

    const int result = policy_renew(policy) < 0
                           ? problem_set(problem, "%s does not load a second time", policy->path)
                           : try_events(&steady, rule, *input, problem);
    policy->budget = kept.budget;
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        policy->caches[hook] = kept.caches[hook];
    arena_free(&steady.arena);
    return result;
}
