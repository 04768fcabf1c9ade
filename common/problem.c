#include "common/problem.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"

#define LIST_MAX 100

/* A sentence that does not fit in `size` bytes is cut between characters. */
__attribute__((format(printf, 3, 0))) static void
write_sentence(char *sentence, size_t size, const char *format, va_list arguments)
{
    static const char ellipsis[] = "...";
    int length = vsnprintf(sentence, size, format, arguments);
    if (length < 0)
        sentence[0] = '\0';
    else if ((size_t)length >= size)
        memcpy(sentence + utf8_cut(sentence, size - 1, size - sizeof ellipsis), ellipsis,
               sizeof ellipsis);
}

int problem_set(struct problem *problem, const char *format, ...)
{
    if (!problem)
        return -1;
    int error = errno;
    struct problem fresh = {0};
    va_list arguments;
    va_start(arguments, format);
    write_sentence(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);
    *problem = fresh;
    errno = error;
    return -1;
}

int problem_set_errno(struct problem *problem, const char *format, ...)
{
    int error = errno;
    char cause[64];
    char action[sizeof problem->text - sizeof cause - 2]; /* a long path never hides the cause */
    va_list arguments;
    va_start(arguments, format);
    write_sentence(action, sizeof action, format, arguments);
    va_end(arguments);
    problem_set(problem, "%s: %s", action, strerror_r(error, cause, sizeof cause));
    errno = error;
    return -1;
}

void problem_list_add(struct problem_list *list, const char *format, ...)
{
    if (!list)
        return;
    struct problem fresh = {0};
    va_list arguments;
    va_start(arguments, format);
    write_sentence(fresh.text, sizeof fresh.text, format, arguments);
    va_end(arguments);

    struct problem *items =
        list->count < LIST_MAX ? realloc(list->items, (list->count + 1) * sizeof *items) : NULL;
    if (items) {
        list->items = items;
        items[list->count++] = fresh;
    } else {
        list->dropped++;
    }
}

size_t problem_list_total(const struct problem_list *list)
{
    return list ? list->count + list->dropped : 0;
}

void problem_list_clear(struct problem_list *list)
{
    if (!list)
        return;
    free(list->items);
    *list = (struct problem_list){0};
}
