/* A growing string, and the ways to put other people's words into one safely. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/problem.h"

/* Starts as {0}. After a failed allocation further additions do nothing: test `failed` once. */
struct text {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add_number(struct text *text, int64_t number); /* far cheaper than printf, when cold */
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(struct text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/*
 * Adds untrusted bytes as one line of valid UTF-8 that no terminal acts on. Tabs and line ends
 * become spaces. Other control characters, direction overrides and invalid bytes become \xNN.
 * Input beyond `most` bytes is cut between characters, and "..." marks the cut.
 */
void text_add_printable(struct text *text, const char *bytes, size_t length, size_t most);

struct text_excerpt {
    char text[256];
};

/* The first 60 bytes of a string, made printable without allocating: for quoting in a problem. */
struct text_excerpt text_excerpt(const char *string);

/* Adds a quoted JSON string, or null for NULL. Bytes that are not UTF-8 become U+FFFD. */
void text_add_json(struct text *text, const char *string);

/* Never NULL. Valid until the next change. */
const char *text_string(const struct text *text);

/* Hands the string to the caller to free, and starts over. NULL if an allocation failed. */
char *text_take(struct text *text);

/* Keeps the first `length` bytes. */
void text_truncate(struct text *text, size_t length);

/* Empties the text and clears `failed`, keeping the memory. */
void text_reset(struct text *text);

void text_free(struct text *text);

#endif
