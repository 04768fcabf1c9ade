/* string.find, gmatch, gsub, match and rep as in Lua's manual, but within the budget. */
#ifndef JOB_SUBMIT_SANDBOX_STRING_LIBRARY_H
#define JOB_SUBMIT_SANDBOX_STRING_LIBRARY_H

#include <lauxlib.h>

extern const luaL_Reg STRING_LIBRARY[];

#endif
