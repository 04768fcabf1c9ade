/* table.concat, insert, move, remove and unpack as in Lua's manual, paying for each element. */
#ifndef SANDBOX_TABLE_LIBRARY_H
#define SANDBOX_TABLE_LIBRARY_H

#include <lauxlib.h>

extern const luaL_Reg TABLE_LIBRARY[];

#endif
