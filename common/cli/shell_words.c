#include "common/cli/shell_words.h"

#include <string.h>

#include "common/ascii.h"

/* Gives the end of the word, or NULL if a quote stays open. */
static const char *read_word(const char *at, struct text *word)
{
    char quote = '\0';

    for (; *at && (quote || !ascii_is_space(*at)); at++) {
        if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
            text_add_bytes(word, ++at, 1);
        else if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else
            text_add_bytes(word, at, 1);
    }
    return quote ? NULL : at;
}

const char **words_split(const char *line, struct arena *arena, struct problem *problem)
{
    const char **words = arena_array(arena, strlen(line) / 2 + 2, sizeof(*words));
    size_t count = 0;

    while (!arena->failed && *(line = ascii_skip_space(line)) && *line != '#') {
        struct text word = {0};

        line = read_word(line, &word);
        words[count++] = arena_adopt(arena, &word);
        if (!line) {
            problem_set(problem, "a quote is not closed");
            return NULL;
        }
    }
    if (arena->failed)
        problem_set(problem, "out of memory");
    return arena->failed ? NULL : words;
}
