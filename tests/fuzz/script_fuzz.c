/* Commands come in order with the right line, and the needles pick exactly those that have one. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "job_submit/script/script.h"

static const char *const NEEDLES[] = {"jupyter", "CUDA"};
static const char *const ANYTHING[] = {""};

struct walk {
    const char *at, *end;
    int line;
    size_t visits, matches;
};

static bool check(const struct script_command *command, void *data)
{
    struct walk *walk = data;
    const struct slice text = command->text;
    const char *at = text.start;

    assert(walk->at <= at && at + text.length <= walk->end);
    for (; walk->at < at; walk->at++)
        walk->line += *walk->at == '\n';
    assert(command->line == walk->line);
    assert(command->word_count > 0 && command->word_count <= SCRIPT_MOST_WORDS);
    for (size_t i = 0; i < command->word_count; i++) {
        assert(command->words[i].start >= at && command->words[i].length > 0);
        at = command->words[i].start + command->words[i].length;
    }
    assert(at <= text.start + text.length);
    walk->visits++;
    walk->matches += memmem(text.start, text.length, NEEDLES[0], strlen(NEEDLES[0])) ||
                     memmem(text.start, text.length, NEEDLES[1], strlen(NEEDLES[1]));
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct slice script = {(const char *)data, size};
    struct walk all = {.at = script.start, .end = script.start + size, .line = 1};
    struct walk picked = all;

    script_each_command(script, ANYTHING, 1, check, &all);
    script_each_command(script, NEEDLES, 2, check, &picked);
    assert(picked.visits == picked.matches && picked.matches == all.matches);
    return 0;
}
