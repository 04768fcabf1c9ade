/* `ctx`: a table of functions and settings. What changes from job to job is looked up on demand. */
#include <string.h>

#include "job_submit/engine/api.h"
#include "job_submit/script/script.h"
#include "job_submit/tags/tags.h"

/* These bound what a user's script can cost a policy that uses ctx.commands(). */
#define SCRIPT_SEARCHED MIB
#define MOST_COMMANDS 100
#define MOST_COMMAND_BYTES 1000

static struct answer ask_excuse(struct eval_state *eval, const struct question *question)
{
    (void)question;
    eval->asked_for_excuse = true;
    return answer_flag(eval->rule->waivable && slice_of(eval_state_exception(eval)).length > 0);
}

static int excused(lua_State *lua)
{
    lua_pushboolean(lua, api_ask(lua, (struct question){.ask = ask_excuse}).number &&
                             eval_state_excuse(api_eval(lua)));
    return 1;
}

/* The question's words are the key, with its terminator. */
static struct answer ask_tag(struct eval_state *eval, const struct question *question)
{
    const char *key = question->words.start;
    const struct request *job = eval->job;

    return (struct answer){.type = ANSWER_TEXT, .text = tags_value(job->comment, job->tags, key)};
}

static int tag(lua_State *lua)
{
    const char *key = luaL_checkstring(lua, 1);
    const struct question question = {.ask = ask_tag, .words = {key, strlen(key) + 1}};

    return api_push_answer(lua, api_ask(lua, question));
}

static void push_cut(lua_State *lua, struct slice slice)
{
    lua_pushlstring(lua, slice.start, (size_t)lesser((int64_t)slice.length, MOST_COMMAND_BYTES));
}

static bool add_command(const struct script_command *command, void *data)
{
    lua_State *lua = data;
    const lua_Integer count = (lua_Integer)lua_rawlen(lua, -1) + 1;

    lua_createtable(lua, 0, 3);
    api_set_number(lua, "line", command->line);
    push_cut(lua, command->text);
    lua_setfield(lua, -2, "text");
    lua_createtable(lua, (int)command->word_count, 0);
    for (size_t i = 0; i < command->word_count; i++) {
        if (command->words[i].start - command->text.start >= MOST_COMMAND_BYTES)
            break;
        push_cut(lua, command->words[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_setfield(lua, -2, "words");
    lua_rawseti(lua, -2, count);
    return count < MOST_COMMANDS;
}

static struct slice searched_text(struct eval_state *eval)
{
    const struct slice text = eval->job->batch == 1 ? api_script(eval) : api_command(eval);

    return (struct slice){text.start, (size_t)lesser((int64_t)text.length, SCRIPT_SEARCHED)};
}

/* The words end in a terminator. strstr() is several times faster, if the text does too. */
static struct answer ask_mention(struct eval_state *eval, const struct question *question)
{
    const struct slice text = searched_text(eval);
    const struct slice words = question->words;

    if (text.start[text.length] == '\0')
        return answer_flag(strstr(text.start, words.start));
    return answer_flag(memmem(text.start, text.length, words.start, words.length - 1));
}

static int commands(lua_State *lua)
{
    const int count = lua_gettop(lua);
    const char *needles[SCRIPT_MOST_NEEDLES];
    bool mentioned = false;

    luaL_argcheck(lua, count <= SCRIPT_MOST_NEEDLES, SCRIPT_MOST_NEEDLES + 1, "too many words");
    sandbox_spend(lua, searched_text(api_eval_unread(lua)).length / SANDBOX_BYTES_PER_STEP);
    for (int i = 0; i < count; i++) {
        needles[i] = luaL_checkstring(lua, i + 1);
        const struct slice words = {needles[i], strlen(needles[i]) + 1};

        if (!mentioned)
            mentioned = api_ask(lua, (struct question){.ask = ask_mention, .words = words}).number;
    }
    lua_newtable(lua);
    if (mentioned)
        script_each_command(searched_text(api_eval(lua)), needles, (size_t)count, add_command, lua);
    return 1;
}

static void push_other_job(lua_State *lua, const struct other_job *job)
{
    lua_createtable(lua, 0, 9);
    api_set_number(lua, "id", job->id);
    api_set_text(lua, "name", job->name);
    api_set_list(lua, "partitions", job->partitions);
    api_set_text(lua, "account", job->account);
    api_set_text(lua, "qos", job->qos);
    api_set_flag(lua, "interactive", job->interactive);
    api_set_flag(lua, "running", job->running);
    api_set_number(lua, "time_limit", job->time_limit);
    api_set_number(lua, "cpus", job->cpus);
    api_set_number(lua, "gpus", job->gpus);
}

static int jobs(lua_State *lua)
{
    struct eval_state *eval = api_eval(lua);
    const struct live *live = &eval->input->live;
    lua_Integer count = 0;

    sandbox_spend(lua, 10000);
    lua_newtable(lua);
    api_make_strict(lua, "another job", "name,account,qos,time_limit");
    lua_getmetatable(lua, -1);
    lua_newtable(lua);
    for (const struct other_job *job = live->jobs ? live->jobs(live->data, eval->job, eval->arena)
                                                  : NULL;
         job; job = job->next) {
        sandbox_spend(lua, 30);
        push_other_job(lua, job);
        lua_pushvalue(lua, -3);
        lua_setmetatable(lua, -2);
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
}

static int reservations(lua_State *lua)
{
    struct eval_state *eval = api_eval(lua);
    const struct live *live = &eval->input->live;

    lua_newtable(lua);
    for (const struct reservation *each =
             live->reservations ? live->reservations(live->data, eval->arena) : NULL;
         each; each = each->next) {
        sandbox_spend(lua, 30);
        lua_createtable(lua, 0, 8);
        api_set_text(lua, "name", each->name);
        api_set_text(lua, "partition", each->partition);
        api_set_text(lua, "nodes", each->nodes);
        api_set_list(lua, "users", each->users);
        api_set_list(lua, "accounts", each->accounts);
        api_set_number(lua, "start_time", each->start_time);
        api_set_number(lua, "end_time", each->end_time);
        api_set_flag(lua, "maintenance", each->is_maintenance);
        api_make_strict(lua, "a reservation", "partition,nodes");
        lua_setfield(lua, -2, each->name);
    }
    return 1;
}

static void push_samples(lua_State *lua)
{
    lua_Integer count = 0;

    lua_newtable(lua);
    for (const struct card_sample *each = api_eval(lua)->input->samples; each; each = each->next) {
        sandbox_spend(lua, 30);
        lua_createtable(lua, 0, 7);
        api_set_text(lua, "node", each->node);
        api_set_text(lua, "type", each->type);
        api_set_number(lua, "index", each->index);
        api_set_number(lua, "use", each->use);
        api_set_number(lua, "memory", each->memory);
        api_set_number(lua, "size", each->size);
        api_set_number(lua, "idle", each->idle);
        api_make_strict(lua, "a sample", "use,memory,size,idle");
        lua_rawseti(lua, -2, ++count);
    }
}

static struct answer ask_is_edit(struct eval_state *eval, const struct question *question)
{
    (void)question;
    return answer_flag(eval->input->event == EVENT_UPDATE && eval->input->before);
}

static int push_before(lua_State *lua)
{
    if (!api_ask(lua, (struct question){.ask = ask_is_edit}).number)
        return 0;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_BEFORE);
    return 1;
}

static struct answer ask_event(struct eval_state *eval, const struct question *question)
{
    (void)question;
    return answer_text(event_names[eval->is_new_to_rule ? EVENT_SUBMIT : eval->input->event]);
}

static struct answer ask_waited_for(struct eval_state *eval, const struct question *question)
{
    const char *type = eval->input->waited_for;

    (void)question;
    return answer_text(type && !*type ? "gpu" : type);
}

static int read_context(lua_State *lua)
{
    const char *key = lua_type(lua, 2) == LUA_TSTRING ? lua_tostring(lua, 2) : "";

    if (strcmp(key, "event") == 0)
        api_push_answer(lua, api_ask(lua, (struct question){.ask = ask_event}));
    else if (strcmp(key, "cards") == 0)
        api_push_cluster_table(lua, SLOT_CARDS);
    else if (strcmp(key, "kinds") == 0)
        api_push_cluster_table(lua, SLOT_KINDS);
    else if (strcmp(key, "partitions") == 0)
        api_push_cluster_table(lua, SLOT_PARTITIONS);
    else if (strcmp(key, "waited_for") == 0)
        api_push_answer(lua, api_ask(lua, (struct question){.ask = ask_waited_for}));
    else if (strcmp(key, "now") == 0)
        lua_pushinteger(lua, api_eval(lua)->input->now);
    else if (strcmp(key, "samples") == 0)
        push_samples(lua);
    else if (strcmp(key, "submitted") == 0)
        lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_SUBMITTED);
    else if (strcmp(key, "before") == 0)
        return push_before(lua);
    else
        return api_refuse_key(
            lua, "ctx", 1, "event,cards,kinds,partitions,waited_for,now,samples,submitted,before");
    return 1;
}

void api_push_context(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"excused", excused},           {"tag", tag}, {"commands", commands}, {"jobs", jobs},
        {"reservations", reservations}, {0},
    };

    lua_createtable(lua, 0, 16);
    luaL_setfuncs(lua, functions, 0);
    luaL_setfuncs(lua, api_message_functions, 0);
    luaL_setfuncs(lua, api_placement_functions, 0);
    lua_createtable(lua, 0, 2);
    api_set_flag(lua, "__metatable", false);
    lua_pushcfunction(lua, read_context);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}

static void push_setting(lua_State *lua, const struct policy_setting *setting,
                         struct policy_value value)
{
    if (setting->type == POLICY_FLAG)
        lua_pushboolean(lua, value.number == 1);
    else if (setting->type == POLICY_LIST)
        api_push_list(lua, value.text);
    else if (!value.text)
        api_push_number(lua, value.number);
    else if (setting->type != POLICY_REAL || !lua_stringtonumber(lua, value.text))
        lua_pushstring(lua, value.text);
}

static int refuse_setting(lua_State *lua)
{
    return luaL_error(lua, "ctx.settings is read-only");
}

static int list_settings(lua_State *lua)
{
    lua_pushvalue(lua, lua_upvalueindex(1));
    api_make_iterator(lua);
    return 1;
}

/* Replaces the table on top. It is kept between jobs, so a change for one would reach them all. */
static void make_read_only(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        {"__newindex", refuse_setting}, {"__pairs", list_settings}, {0}};

    lua_newtable(lua);
    lua_createtable(lua, 0, 4);
    api_set_flag(lua, "__metatable", false);
    lua_pushvalue(lua, -3);
    lua_setfield(lua, -2, "__index");
    lua_rotate(lua, -3, -1);
    luaL_setfuncs(lua, methods, 1);
    lua_setmetatable(lua, -2);
}

void api_update_settings(lua_State *lua, struct policy *policy)
{
    const struct eval_state *eval = policy->eval;

    if (policy->values_shown == eval->values)
        return;
    policy->values_shown = NULL;
    lua_createtable(lua, 0, (int)policy->setting_count);
    for (size_t i = 0; i < policy->setting_count; i++) {
        push_setting(lua, &policy->settings[i], eval->values[i]);
        lua_setfield(lua, -2, policy->settings[i].name);
    }
    api_make_strict(lua, "ctx.settings", policy->setting_names);
    make_read_only(lua);
    lua_setfield(lua, -2, "settings");

    /* Values with a grant in them die with the verdict, and another's may reuse their address. */
    if (eval->values == eval->rule->values)
        policy->values_shown = eval->values;
}
