/*
 * What a policy sees in Lua: `job`, `ctx` and `conduct`. etc/conduct.def.lua describes the same
 * for people and editors. Everything here runs inside sandbox_run(), and may longjmp.
 */
#ifndef JOB_SUBMIT_ENGINE_API_H
#define JOB_SUBMIT_ENGINE_API_H

#include <lauxlib.h>

#include "job_submit/engine/call_cache.h"
#include "job_submit/engine/eval_state.h"

/* What we keep in Lua's registry. */
enum api_slot {
    SLOT_HOOKS = LUA_RIDX_LAST + 2,
    SLOT_JOB = SLOT_HOOKS + HOOK_COUNT,
    SLOT_CONTEXT,
    SLOT_ENVIRONMENT,
    SLOT_KINDS,
    SLOT_CARDS,
    SLOT_PARTITIONS,
    SLOT_NUMBERING, /* from each kind and card that Lua has been shown to its number, and back */
};

/* api_value.c: values on their way in and out. */

/* No question notes what is read through this, so the call is not cached (call_cache.h). */
struct eval_state *api_eval(lua_State *lua);

/* The same, for a function that changes the job: raises unless a rewrite is running. */
struct eval_state *api_rewriting_eval(lua_State *lua);

/* Leaves the call cacheable. Nothing that differs between jobs may reach Lua through it. */
struct eval_state *api_eval_unread(lua_State *lua);

/* Puts a question, and notes it with its answer. Raises if it would change the job in a check. */
struct answer api_ask(lua_State *lua, struct question question);

/* Gives 1, the number of results. */
int api_push_answer(lua_State *lua, struct answer answer);

/* Makes the call uncacheable, like api_eval(). */
const struct placement *api_placement(lua_State *lua);

/* UNSET is nil, and UNLIMITED is math.huge. */
void api_push_number(lua_State *lua, int64_t number);
void api_push_list(lua_State *lua, const char *list);
void api_set_number(lua_State *lua, const char *key, int64_t number);
void api_set_text(lua_State *lua, const char *key, const char *text);
void api_set_list(lua_State *lua, const char *key, const char *list);
void api_set_flag(lua_State *lua, const char *key, bool flag);

/* The reverse of api_push_number(). Fractions are rounded up, and vast numbers cut down. */
int64_t api_to_number(lua_State *lua, int index, const char *name);

/* Pushes the string or list of strings at `index` as one string, and gives that. */
struct slice api_join(lua_State *lua, int index, const char *name, const char *separator);

/*
 * In __index or __newindex: raises for the key, and suggests a near one from the table at that
 * absolute index, or from the comma-separated `others`.
 */
int api_refuse_key(lua_State *lua, const char *noun, int table, const char *others);

/* Gives the table on top a metatable under which reading a key that `known` lacks is an error. */
void api_make_strict(lua_State *lua, const char *noun, const char *known);

/* Replaces the table on top with a function that goes through it: what __pairs returns. */
void api_make_iterator(lua_State *lua);

/* Replaces the value on top with an empty userdata, whose metamethods have it as upvalue. */
void api_push_proxy(lua_State *lua, const luaL_Reg *methods);

/* api_job.c, api_fact.c and api_gpus.c: `job`. */

struct job_fact {
    const char *name;
    struct answer (*get)(struct eval_state *eval); /* the placement is up to date */
    void (*push)(lua_State *lua);                  /* instead, for one that is a table */
    void (*set)(lua_State *lua, int index);        /* NULL if it is read-only */
};
extern const struct job_fact job_facts[];
extern const size_t job_fact_count;

void api_push_job(lua_State *lua);

/* From the value at `index`. */
void api_set_gpus(lua_State *lua, int index);
void api_set_gpus_per_node(lua_State *lua, int index);
void api_set_gpu_type(lua_State *lua, int index);

/* The job's script, read on demand if the job exists. */
struct slice api_script(struct eval_state *eval);

/* What srun or salloc is to run. */
struct slice api_command(struct eval_state *eval);

/* api_environment.c: `job.env`. */

void api_push_environment(lua_State *lua);

/* api_context.c, api_message.c, api_cluster.c and api_placement.c: `ctx`. */

void api_push_context(lua_State *lua);

/* Makes ctx.settings, in the context on top, those of the call in progress. */
void api_update_settings(lua_State *lua, struct policy *policy);

extern const luaL_Reg api_message_functions[];
extern const luaL_Reg api_placement_functions[];

/* Pushes one of the last four slots. Each is made once for each cluster, when first asked for. */
void api_push_cluster_table(lua_State *lua, enum api_slot slot);

const struct cluster *api_cluster(lua_State *lua);

/* From 1 for a kind, down from -1 for a card, and 0 for what is neither of the present cluster. */
lua_Integer api_number_of(lua_State *lua, int index);

/* api_library.c: `conduct`. */

void api_push_library(lua_State *lua);

/* api_require.c: `require`. */

int api_require(lua_State *lua);

/* Runs a file of the policy folder, such as "lib/cards.lua", and pushes what it returns. */
void api_run_file(lua_State *lua, const char *name);

/* api_declaration.c: the table that a policy returns, which is alone on the stack. */

void api_read_declaration(lua_State *lua, struct policy *policy);

/* The part of that which a fresh sandbox needs: it leaves the policy itself alone. */
void api_keep_hooks(lua_State *lua);

enum refusal_code api_to_code(lua_State *lua, int index);

#endif
