/*
 * No hook fires in a finalizer, while the collector untangles weak keys, or while Lua follows a
 * __call that leads back to its own table. So Lua code gets a setmetatable() that refuses these,
 * and that attaches a private copy of the metamethods, to which none can be added afterwards.
 */
#ifndef JOB_SUBMIT_SANDBOX_METATABLE_H
#define JOB_SUBMIT_SANDBOX_METATABLE_H

#include <lua.h>

/* setmetatable(). getmetatable() still gives the table that was passed. */
int metatable_set(lua_State *lua);

#endif
