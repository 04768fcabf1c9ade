/*
 * A Lua 5.4 state that cannot harm its host: no files, processes or bytecode, and a budget of
 * processor time and of memory that no Lua code can outlast or catch. One thread at a time.
 *
 * The globals are the harmless part of the base library, and string, table, math and utf8, with
 * no clock and no random numbers. Reading an undefined global raises, through lua_getglobal() too.
 *
 * A finalizer runs outside the budget, so Lua code may not set __gc (see metatable.h). Every
 * metatable that C code attaches must therefore be hidden with a __metatable field.
 * lua_getextraspace() is taken.
 */
#ifndef JOB_SUBMIT_SANDBOX_SANDBOX_H
#define JOB_SUBMIT_SANDBOX_SANDBOX_H

#include <stdint.h>

#include "common/problem.h"
#include "job_submit/sandbox/budget.h"

struct sandbox;

struct sandbox_budget {
    int64_t milliseconds; /* of the calling thread's processor time, for each sandbox_run() */
    int64_t bytes;        /* in use at once; with garbage, the state holds at most twice this */
};

/* sandbox_owner() gives `owner` back. With a sound budget it fails only if malloc() does. */
struct sandbox *sandbox_create(struct sandbox_budget budget, void *owner, struct problem *problem);
void sandbox_destroy(struct sandbox *sandbox);

void *sandbox_owner(lua_State *lua);

/*
 * Calls `body` in protected mode on an empty stack: the only place where Lua's API may be used.
 * The problem starts with "FILE:LINE: " wherever Lua code was running. If a budget ends inside
 * one large allocation, that is the last line seen, if any. The sandbox stays usable after any
 * result, though data that Lua code has left in its globals still counts.
 */
enum sandbox_result sandbox_run(struct sandbox *sandbox, lua_CFunction body,
                                struct problem *problem);

/* Inside a run: pushes the compiled source text, or raises. Errors will name the file `name`. */
void sandbox_load(lua_State *lua, const char *name, const char *source, size_t length);

#endif
