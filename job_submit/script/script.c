#include "job_submit/script/script.h"

#include <limits.h>
#include <string.h>

#define LOOKAHEAD 4096

struct search {
    const char *const *needles;
    size_t count;
    const char *end;
    size_t lengths[SCRIPT_MOST_NEEDLES];
    const char *earliest[SCRIPT_MOST_NEEDLES]; /* that needle does not come again before here */
};

/* Returns whether the script has any of the needles. */
static bool start_search(struct search *search, struct slice script)
{
    bool any = false;

    for (size_t i = 0; i < search->count; i++) {
        const size_t length = strlen(search->needles[i]);
        const char *found = memmem(script.start, script.length, search->needles[i], length);

        search->lengths[i] = length;
        search->earliest[i] = found ? found : search->end;
        any = any || found;
    }
    return any;
}

/* Where needles are dense this mostly succeeds, in less time than memmem() takes to set up. */
static bool is_at_first_candidate(struct slice text, const char *needle, size_t length)
{
    const char *candidate = memchr(text.start, *needle, text.length - length + (length > 0));

    return candidate && memcmp(candidate, needle, length) == 0;
}

/* Searching past the command spares the many short ones after it a memmem() each. */
static bool has_needle(struct search *search, size_t i, struct slice text)
{
    const char *text_end = text.start + text.length;
    const size_t length = search->lengths[i];

    if (search->earliest[i] >= text_end || text.length < length)
        return false;
    if (is_at_first_candidate(text, search->needles[i], length))
        return true;

    const char *end = search->end - text_end > LOOKAHEAD ? text_end + LOOKAHEAD : search->end;
    const char *found = memmem(text.start, (size_t)(end - text.start), search->needles[i], length);

    search->earliest[i] = found ? found : end - length + 1;
    return found && found + length <= text_end;
}

static bool has_any_needle(struct search *search, struct slice text)
{
    for (size_t i = 0; i < search->count; i++)
        if (has_needle(search, i, text))
            return true;
    return false;
}

/* The line that `to` is on, given the one that `from` is on. */
static int line_at(const char *from, const char *to, int line)
{
    while (from < to && line < INT_MAX && (from = memchr(from, '\n', (size_t)(to - from)))) {
        from++;
        line++;
    }
    return line;
}

void script_each_command(struct slice script, const char *const *needles, size_t needle_count,
                         bool (*visit)(const struct script_command *command, void *data),
                         void *data)
{
    if (script.length == 0)
        return;

    const char *end = script.start + script.length;
    struct search search = {.needles = needles, .count = needle_count, .end = end};

    if (!start_search(&search, script))
        return;

    struct scanner scanner = {.at = script.start, .end = end};
    struct script_command command = {.line = 1};
    const char *counted = script.start;

    while (scanner_next(&scanner, &command)) {
        if (!has_any_needle(&search, command.text))
            continue;
        command.line = line_at(counted, command.text.start, command.line);
        counted = command.text.start;
        if (!visit(&command, data))
            return;
    }
}
