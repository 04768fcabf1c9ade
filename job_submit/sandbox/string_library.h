/* string.find, gmatch, gsub, match and rep as in Lua's manual, but within the budget. */
#ifndef SANDBOX_STRING_LIBRARY_H
#define SANDBOX_STRING_LIBRARY_H

#include <lauxlib.h>

extern const luaL_Reg STRING_LIBRARY[];

#endif
