/* What Lua code can see: Lua's libraries, less what could reach the host or outlast the budget. */
#ifndef JOB_SUBMIT_SANDBOX_GLOBALS_H
#define JOB_SUBMIT_SANDBOX_GLOBALS_H

#include <lua.h>

/* Inside a run. */
void globals_open(lua_State *lua);

#endif
