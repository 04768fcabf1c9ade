#include "job_submit/sandbox/source_location.h"

#include <stdio.h>
#include <string.h>

/* More than Lua lets C functions nest. Each level takes longer to reach than the last. */
enum {
    DEEPEST_LEVEL = 256
};

/* Moves `level` to just past the next Lua function. */
static bool next_lua_frame(lua_State *lua, int *level, lua_Debug *frame)
{
    while (*level < DEEPEST_LEVEL && lua_getstack(lua, (*level)++, frame))
        if (lua_getinfo(lua, "Sl", frame) && frame->currentline > 0)
            return true;
    return false;
}

void source_location_find(struct source_location *location, lua_State *lua)
{
    lua_Debug frame;
    int level = 0;
    location->line = next_lua_frame(lua, &level, &frame) ? frame.currentline : 0;
    if (location->line > 0)
        (void)snprintf(location->text, sizeof location->text, "%s:%d: ", frame.short_src,
                       location->line);
}

const char *source_location_prefix(const struct source_location *location)
{
    return location->line > 0 ? location->text : "";
}

static bool starts_with_line_of(const char *message, const char *file)
{
    size_t length = strlen(file);
    if (strncmp(message, file, length) != 0 || message[length] != ':')
        return false;
    const char *line = message + length + 1;
    size_t digits = strspn(line, "0123456789");
    return digits > 0 && strncmp(line + digits, ": ", 2) == 0;
}

bool source_location_starts(const char *message, lua_State *lua)
{
    lua_Debug frame;
    int level = 0;
    while (next_lua_frame(lua, &level, &frame))
        if (starts_with_line_of(message, frame.short_src))
            return true;
    return false;
}
