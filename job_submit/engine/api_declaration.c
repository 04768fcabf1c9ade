/* The table that a policy file returns. */
#include <stdlib.h>
#include <string.h>

#include "job_submit/engine/api.h"

#define DEFAULT_ORDER 50
#define DECLARATION 1 /* its place on the stack */

static const char known_keys[] =
    "summary,why,settings,order,code,pure,waivable,rewrite,check,watch";
static const char *const hook_names[] = {
    [HOOK_REWRITE] = "rewrite", [HOOK_CHECK] = "check", [HOOK_WATCH] = "watch"};

static void fail(lua_State *lua, const char *format, const char *word)
{
    const struct policy *policy = sandbox_owner(lua);

    lua_pushfstring(lua, "%s: ", policy->path);
    lua_pushfstring(lua, format, word);
    lua_concat(lua, 2);
    lua_error(lua);
}

/* Pushes the key's value. Gives whether it has one. */
static bool get(lua_State *lua, const char *key, int type)
{
    lua_pushstring(lua, key);

    const int found = lua_rawget(lua, DECLARATION);
    if (found != LUA_TNIL && found != type)
        fail(lua, "%s", lua_pushfstring(lua, "%s must be a %s", key, lua_typename(lua, type)));
    return found != LUA_TNIL;
}

static const char *keep(lua_State *lua, int index)
{
    struct policy *policy = sandbox_owner(lua);
    const char *copy = arena_string(&policy->arena, lua_tostring(lua, index));

    if (policy->arena.failed)
        fail(lua, "%s", "ran out of memory");
    return copy;
}

enum refusal_code api_to_code(lua_State *lua, int index)
{
    const struct slice name = slice_of(lua_tostring(lua, index));

    for (enum refusal_code code = 0; refusal_code_names[code]; code++)
        if (slice_is(name, refusal_code_names[code]))
            return code;
    return luaL_error(lua,
                      "code must be policy, gpus, time, cpus, nodes, partition, qos or account");
}

static void fail_as_no_list(lua_State *lua, const struct policy_setting *setting)
{
    fail(lua, "the setting %s is a table, but no list of words such as { \"debug\", \"1000\" }",
         setting->name);
}

/* conduct.conf has no way to spell other keys or items, so they would be lost or split. */
static void check_list(lua_State *lua, int table, const struct policy_setting *setting)
{
    const lua_Integer length = (lua_Integer)lua_rawlen(lua, table);

    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        const lua_Integer key = lua_isinteger(lua, -2) ? lua_tointeger(lua, -2) : 0;

        sandbox_spend(lua, 1 + lua_rawlen(lua, -1) / SANDBOX_BYTES_PER_STEP);
        if (key < 1 || key > length || lua_type(lua, -1) != LUA_TSTRING ||
            strpbrk(lua_tostring(lua, -1), POLICY_LIST_SEPARATORS))
            fail_as_no_list(lua, setting);
    }
}

/* What conduct.duration() and its like return. Pushes the default as text, or nil. */
static void read_typed_default(lua_State *lua, int table, struct policy_setting *setting)
{
    const lua_Integer type = lua_tointeger(lua, -1);

    if (type < POLICY_MINUTES || type > POLICY_CHOICE)
        fail_as_no_list(lua, setting);
    setting->type = (enum policy_value_type)type;
    if (lua_getfield(lua, table, "choices") != LUA_TNIL) {
        api_join(lua, -1, setting->name, ",");
        setting->choices = keep(lua, -1);
    }
    lua_getfield(lua, table, "value");
}

/* Pushes the default that is at `index` as conduct.conf would spell it, or nil. */
static void read_default(lua_State *lua, int index, struct policy_setting *setting)
{
    const int type = lua_type(lua, index);

    if (type == LUA_TTABLE && lua_getfield(lua, index, "type") != LUA_TNIL) {
        read_typed_default(lua, index, setting);
    } else if (type == LUA_TTABLE) {
        setting->type = POLICY_LIST;
        check_list(lua, index, setting);
        api_join(lua, index, setting->name, ",");
    } else if (type == LUA_TBOOLEAN || type == LUA_TNUMBER || type == LUA_TSTRING) {
        setting->type = type == LUA_TBOOLEAN        ? POLICY_FLAG
                        : type == LUA_TSTRING       ? POLICY_TEXT
                        : lua_isinteger(lua, index) ? POLICY_INTEGER
                                                    : POLICY_REAL;
        luaL_tolstring(lua, index, NULL);
    } else {
        fail(lua, "the setting %s must be a text, number, boolean or list", setting->name);
    }
}

/* The key and the default are on top. */
static void read_setting(lua_State *lua, struct policy *policy, struct policy_setting *setting)
{
    const int top = lua_gettop(lua);
    struct policy_value fallback = {UNSET, NULL};
    struct problem problem;

    if (lua_type(lua, top - 1) != LUA_TSTRING || policy->setting_count > POLICY_MOST_SETTINGS)
        fail(lua, "%s", "settings must have names, and be at most 64");
    setting->name = keep(lua, top - 1);
    if (rule_owns_key(setting->name))
        fail(lua, "every rule has the setting %s, so a policy cannot declare it", setting->name);

    read_default(lua, top, setting);
    setting->fallback.number = -1; /* while it is read, a default may be negative but not absent */
    if (lua_isstring(lua, -1) && policy_setting_parse(setting, lua_tostring(lua, -1), &fallback,
                                                      &policy->arena, &problem) < 0)
        fail(lua, "%s", lua_pushfstring(lua, "the setting %s: %s", setting->name, problem.text));
    setting->fallback = fallback;
    lua_settop(lua, top);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct policy_setting *)a)->name,
                  ((const struct policy_setting *)b)->name);
}

static void read_settings(lua_State *lua, struct policy *policy)
{
    const int settings = lua_gettop(lua);

    policy->settings =
        arena_array(&policy->arena, POLICY_MOST_SETTINGS + 1, sizeof(struct policy_setting));
    if (!policy->settings)
        return; /* policy_create() finds that the arena has failed */
    for (lua_pushnil(lua); lua_next(lua, settings); lua_pop(lua, 1))
        read_setting(lua, policy, &policy->settings[policy->setting_count++]);
    qsort(policy->settings, policy->setting_count, sizeof(struct policy_setting), by_name);
    for (size_t i = 0; i < policy->setting_count; i++)
        policy->setting_names =
            arena_join(&policy->arena, policy->setting_names, policy->settings[i].name);
}

void api_keep_hooks(lua_State *lua)
{
    luaL_checktype(lua, DECLARATION, LUA_TTABLE);
    for (enum hook hook = 0; hook < HOOK_COUNT; hook++) {
        get(lua, hook_names[hook], LUA_TFUNCTION);
        lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_HOOKS + hook);
    }
}

void api_read_declaration(lua_State *lua, struct policy *policy)
{
    if (!lua_istable(lua, DECLARATION))
        fail(lua, "%s", "a policy must end with: return { summary = ..., check = ... }");
    for (lua_pushnil(lua); lua_next(lua, DECLARATION); lua_pop(lua, 2)) {
        const char *key = luaL_tolstring(lua, -2, NULL);

        if (!slice_listed(slice_of(key), known_keys))
            fail(lua, "%s",
                 lua_pushfstring(lua, "unknown key '%s'; a policy has %s", key, known_keys));
    }
    policy->summary = get(lua, "summary", LUA_TSTRING) ? keep(lua, -1) : policy->id;
    policy->why = get(lua, "why", LUA_TSTRING) ? keep(lua, -1) : NULL;
    policy->order =
        get(lua, "order", LUA_TNUMBER) ? api_to_number(lua, -1, "order") : DEFAULT_ORDER;
    policy->code = get(lua, "code", LUA_TSTRING) ? api_to_code(lua, -1) : CODE_POLICY;
    if (get(lua, "pure", LUA_TBOOLEAN) && lua_toboolean(lua, -1))
        for (enum hook hook = HOOK_REWRITE; hook <= HOOK_CHECK; hook++)
            policy->caches[hook] = call_cache_create(&policy->arena);
    if (get(lua, "waivable", LUA_TBOOLEAN))
        policy->waiver = lua_toboolean(lua, -1) ? WAIVER_BY_DEFAULT : WAIVER_NEVER;
    lua_settop(lua, DECLARATION);
    if (get(lua, "settings", LUA_TTABLE))
        read_settings(lua, policy);

    for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
        policy->has_hook[hook] = get(lua, hook_names[hook], LUA_TFUNCTION);
    if (!policy->has_hook[HOOK_REWRITE] && !policy->has_hook[HOOK_CHECK] &&
        !policy->has_hook[HOOK_WATCH])
        fail(lua, "%s", "a policy needs a check or a rewrite function, or a watch");
    api_keep_hooks(lua);
}
