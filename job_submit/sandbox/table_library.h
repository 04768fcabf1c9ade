/* table.concat, insert, move, remove and unpack as in Lua's manual, paying for each element. */
#ifndef JOB_SUBMIT_SANDBOX_TABLE_LIBRARY_H
#define JOB_SUBMIT_SANDBOX_TABLE_LIBRARY_H

#include <lauxlib.h>

extern const luaL_Reg TABLE_LIBRARY[];

#endif
