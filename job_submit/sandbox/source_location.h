/* Where Lua code is running. Nothing here allocates or raises. */
#ifndef JOB_SUBMIT_SANDBOX_SOURCE_LOCATION_H
#define JOB_SUBMIT_SANDBOX_SOURCE_LOCATION_H

#include <lua.h>
#include <stdbool.h>

struct source_location {
    int line;                   /* 0 for nowhere */
    char text[LUA_IDSIZE + 16]; /* "FILE:LINE: " */
};

/* The innermost Lua function's current line. */
void source_location_find(struct source_location *location, lua_State *lua);

/* "FILE:LINE: ", or "" for nowhere. */
const char *source_location_prefix(const struct source_location *location);

/* Whether `message` starts with the place of one of the innermost running functions. */
bool source_location_starts(const char *message, lua_State *lua);

#endif
