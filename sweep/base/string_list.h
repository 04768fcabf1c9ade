/* A list that owns its strings, and that can serve as an argv. */
#ifndef SWEEP_BASE_STRING_LIST_H
#define SWEEP_BASE_STRING_LIST_H

#include <stdbool.h>
#include <stddef.h>

#include "common/problem.h"
#include "common/text.h"

/* Starts as {0}. Once it has an item, NULL follows the last. */
struct string_list {
    char **items;
    size_t count;
};

void string_list_add(struct string_list *list, const char *string);
void string_list_printf(struct string_list *list, const char *format, ...) PRINTF_LIKE(2);

/* Moves the text into the list, and leaves it empty. */
void string_list_take(struct string_list *list, struct text *text);

/* `strings` ends with NULL, or is NULL. */
void string_list_extend(struct string_list *list, char *const *strings);

bool string_list_has(const struct string_list *list, const char *string);

/* Adds the list to `text` as one line that a shell splits into the same words. */
void string_list_quote(const struct string_list *list, struct text *text);

void string_list_free(struct string_list *list);

/* The given strings as an array that ends with NULL. */
#define STRINGS(...) ((char *const *)(const char *const[]){__VA_ARGS__, NULL})

#endif
