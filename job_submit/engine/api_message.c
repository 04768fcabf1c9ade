/* The functions of `ctx` with which a policy words its findings. */
#include "job_submit/engine/api.h"
#include "job_submit/engine/message.h"

#define MOST_FINDINGS 20 /* of each outcome */
#define SENTENCE_BYTES 1000
#define VALUE_BYTES 200
#define DEFAULT_GRACE 30 /* minutes */

/* The number on top, from 0, times `unit`. */
static int64_t scaled(lua_State *lua, int64_t unit)
{
    const int64_t number = api_to_number(lua, -1, "a value in a message");

    return number == UNLIMITED ? number : greater(lesser(number, INT64_MAX / unit - 1), 0) * unit;
}

/* Replaces the value on top with its text. */
static void label(lua_State *lua, struct slice style)
{
    const bool is_number = lua_type(lua, -1) == LUA_TNUMBER;

    if (is_number && slice_is(style, "time"))
        lua_pushstring(lua, units_duration_label(scaled(lua, MINUTE)).text);
    else if (is_number && slice_is(style, "size"))
        lua_pushstring(lua, units_mib_label(scaled(lua, 1)).text);
    else if (lua_istable(lua, -1))
        api_join(lua, -1, "each item of a list in a message", ", ");
    else
        luaL_tolstring(lua, -1, NULL);
    lua_remove(lua, -2);
}

/*
 * Pushes the text for a placeholder: from the values, else from the rule's settings. One that is in
 * neither is no error, or a user could make a refusal fail by leaving out the option that it
 * quotes.
 */
static void push_value(lua_State *lua, int values, const struct placeholder *piece)
{
    struct eval_state *eval = api_eval(lua);
    const struct policy *policy = eval->rule->policy;
    const struct policy_setting *setting = policy_find_setting(policy, piece->name);
    struct text described = {0};
    struct slice text = slice_of("none");

    lua_pushlstring(lua, piece->name.start, piece->name.length);
    if (lua_rawget(lua, values) != LUA_TNIL) {
        label(lua, piece->style);
        text.start = lua_tolstring(lua, -1, &text.length);
    } else if (setting) {
        policy_setting_describe_as(setting, eval->values[setting - policy->settings], piece->style,
                                   &described);
        text = slice_of(arena_adopt(eval->arena, &described));
    }
    lua_pushstring(lua, slice_of(eval_state_printable(eval, text, VALUE_BYTES)).start);
    lua_replace(lua, -2);
}

/*
 * Pushes the sentence at `index`, translated. Braces are placeholders only if there are values, so
 * a sentence that a policy has pasted a user's text into comes out as it is.
 */
static struct slice push_sentence(lua_State *lua, int index, int values)
{
    const struct catalog *catalog = api_eval(lua)->catalog;
    struct slice rest = slice_of(catalog_translate(catalog, luaL_checkstring(lua, index)));
    struct placeholder piece;
    luaL_Buffer buffer;

    sandbox_spend(lua, 100 + rest.length / SANDBOX_BYTES_PER_STEP);
    luaL_buffinit(lua, &buffer);
    while (lua_istable(lua, values) && message_next(&rest, &piece)) {
        luaL_addlstring(&buffer, piece.before.start, piece.before.length);
        if (piece.name.length > 0) {
            sandbox_spend(lua, 20);
            push_value(lua, values, &piece);
            luaL_addvalue(&buffer);
        }
    }
    luaL_addlstring(&buffer, rest.start, rest.length);
    luaL_pushresult(&buffer);
    return slice_of(lua_tostring(lua, -1));
}

static const char *sentence(lua_State *lua, int index, int values)
{
    const struct slice text = push_sentence(lua, index, values);

    return eval_state_printable(api_eval(lua), text, SENTENCE_BYTES);
}

/* The values may be a card or the like, where reading a missing key is an error. */
static bool push_raw(lua_State *lua, int values, const char *key)
{
    lua_pushstring(lua, key);
    return lua_istable(lua, values) && lua_rawget(lua, values) != LUA_TNIL;
}

static int64_t minutes_in(lua_State *lua, int values, const char *key, int64_t otherwise)
{
    if (!push_raw(lua, values, key))
        return otherwise;
    return greater(lesser(api_to_number(lua, -1, key), INT32_MAX), 0);
}

static void check_values(lua_State *lua, int values)
{
    lua_settop(lua, values);
    luaL_argexpected(lua, lua_isnil(lua, values) || lua_istable(lua, values), values, "table");
}

static int say(lua_State *lua, enum outcome outcome, int fix, int values)
{
    struct eval_state *eval = api_eval(lua);
    struct finding finding = {
        .outcome = outcome,
        .code = eval->rule->policy->code,
        .excusable = true,
        .degree = UNSET,
    };

    /* No error, or a job with enough faults would make the rule fail, and so get past it. */
    if (++eval->said[outcome] > MOST_FINDINGS)
        return 0;
    check_values(lua, values);
    if (push_raw(lua, values, "degree"))
        finding.degree = api_to_number(lua, -1, "degree");
    if (push_raw(lua, values, "excusable"))
        finding.excusable = lua_toboolean(lua, -1);
    if (push_raw(lua, values, "code"))
        finding.code = api_to_code(lua, -1);
    if (eval->hook == HOOK_WATCH && outcome == OUTCOME_REFUSED) {
        finding.grace = greater(minutes_in(lua, values, "grace", DEFAULT_GRACE), 1);
        finding.lasted = minutes_in(lua, values, "lasted", INT32_MAX);
    }

    finding.text = sentence(lua, 1, values);
    finding.sentence = eval_state_printable(eval, slice_of(lua_tostring(lua, 1)), SENTENCE_BYTES);
    if (fix > 0 && !lua_isnil(lua, fix))
        finding.fix = sentence(lua, fix, values);
    eval_state_find(eval, finding);
    return 0;
}

static int reject(lua_State *lua)
{
    return say(lua, OUTCOME_REFUSED, 2, 3);
}

static int warn(lua_State *lua)
{
    return say(lua, OUTCOME_WARNED, 2, 3);
}

static int tell(lua_State *lua)
{
    return say(lua, OUTCOME_TOLD, 0, 2);
}

static int log_for_admins(lua_State *lua)
{
    return say(lua, OUTCOME_LOGGED, 0, 2);
}

static int text(lua_State *lua)
{
    check_values(lua, 2);
    push_sentence(lua, 1, 2);
    return 1;
}

const luaL_Reg api_message_functions[] = {
    {"reject", reject},      {"warn", warn}, {"tell", tell},
    {"log", log_for_admins}, {"text", text}, {0},
};
