#include "sweep/base/string_list.h"

#include <string.h>

#include "sweep/base/must.h"

#define SAFE_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"

static void append(struct string_list *list, char *string)
{
    list->items = must(reallocarray(list->items, list->count + 2, sizeof(*list->items)));
    list->items[list->count++] = must(string);
    list->items[list->count] = NULL;
}

void string_list_add(struct string_list *list, const char *string)
{
    append(list, strdup(string));
}

void string_list_take(struct string_list *list, struct text *text)
{
    append(list, text_take(text));
}

void string_list_printf(struct string_list *list, const char *format, ...)
{
    struct text text = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    string_list_take(list, &text);
}

void string_list_extend(struct string_list *list, char *const *strings)
{
    for (; strings && *strings; strings++)
        string_list_add(list, *strings);
}

bool string_list_has(const struct string_list *list, const char *string)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], string) == 0)
            return true;
    return false;
}

void string_list_quote(const struct string_list *list, struct text *text)
{
    for (size_t i = 0; i < list->count; i++) {
        const char *word = list->items[i];
        const char *quote = *word && !word[strspn(word, SAFE_IN_SHELL)] ? "" : "'";

        text_printf(text, "%s%s", i > 0 ? " " : "", quote);
        for (; *word; word++) {
            if (*word == '\'')
                text_add(text, "'\\''");
            else
                text_add_bytes(text, word, 1);
        }
        text_add(text, quote);
    }
}

void string_list_free(struct string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct string_list){0};
}
