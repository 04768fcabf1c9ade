/* How a run in the sandbox ends, and how C code inside one declares its work. */
#ifndef JOB_SUBMIT_SANDBOX_BUDGET_H
#define JOB_SUBMIT_SANDBOX_BUDGET_H

#include <lua.h>

#define SANDBOX_BYTES_PER_STEP 16

enum sandbox_result {
    SANDBOX_OK,
    SANDBOX_ERROR,
    SANDBOX_OUT_OF_TIME,
    SANDBOX_OUT_OF_MEMORY,
    SANDBOX_STARVED, /* malloc() failed within the budget, which is not the fault of the Lua code */
};

/*
 * Inside a run: a C function declares work that it has done or is about to do, in steps of about
 * one Lua instruction or SANDBOX_BYTES_PER_STEP scanned. Raises when the time is up.
 */
void sandbox_spend(lua_State *lua, size_t steps);

#endif
