#include "web/base/typed_text.h"

#include <limits.h>
#include <string.h>

#include "common/ascii.h"
#include "common/utf8.h"

bool typed_is_line(const char *string)
{
    for (const char *at = string; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f')
            return false;
    return utf8_is_valid(string, strlen(string));
}

bool typed_is_file_name(const char *string)
{
    return *string && *string != '.' && !strchr(string, '/') && strlen(string) <= NAME_MAX &&
           typed_is_line(string);
}

static bool needs_quotes(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!ascii_is_letter(*at) && !ascii_is_digit(*at) && !strchr("_-+=.,:/@", *at))
            return true;
    return !*word;
}

void typed_add_shell_word(struct text *script, const char *word)
{
    const char *quote = needs_quotes(word) ? "'" : "";

    text_add(script, quote);
    for (; *word; word++)
        text_add_bytes(script, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_add(script, quote);
}

void typed_add_directive(struct text *script, const char *option, const char *value)
{
    const char *quote = needs_quotes(value) ? "\"" : "";

    script->failed |= !typed_is_line(value);
    text_printf(script, "#SBATCH %s=%s", option, quote);
    for (; *value; value++) {
        text_add(script, *value == '"' || *value == '\\' ? "\\" : "");
        text_add_bytes(script, value, 1);
    }
    text_printf(script, "%s\n", quote);
}
