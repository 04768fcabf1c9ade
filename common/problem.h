/* Failures as sentences. A function that can fail returns -1 or NULL and fills a problem. */
#ifndef COMMON_PROBLEM_H
#define COMMON_PROBLEM_H

#include <stddef.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct problem {
    char text[512];
};

/*
 * Returns -1, so that a caller can `return problem_set(...)`. `problem` may be NULL, and its own
 * text may be among the arguments. Leaves errno alone.
 */
int problem_set(struct problem *problem, const char *format, ...) PRINTF_LIKE(2);

/* The same, followed by ": " and the system's words for errno. */
int problem_set_errno(struct problem *problem, const char *format, ...) PRINTF_LIKE(2);

/* Every problem of a file, so that its author can mend them in one go. Starts as {0}. */
struct problem_list {
    struct problem *items;
    size_t count;
    size_t dropped; /* those beyond the first 100, or that there was no memory for */
};

/* `list` may be NULL. */
void problem_list_add(struct problem_list *list, const char *format, ...) PRINTF_LIKE(2);

/* How many were added, whether kept or dropped. */
size_t problem_list_total(const struct problem_list *list);

void problem_list_clear(struct problem_list *list);

#endif
