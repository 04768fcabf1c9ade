/* Prints for people: in colour where that is wanted, folded, and with errors on stderr. */
#ifndef COMMON_CLI_TERMINAL_H
#define COMMON_CLI_TERMINAL_H

#include "common/problem.h"

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD
};

/* Prints to stdout: in colour if that is a terminal, TERM is not dumb and NO_COLOR is not set. */
void terminal_print(enum style style, const char *format, ...) PRINTF_LIKE(2);

/* Prints `lead`, then the words, folded at 100 columns into lines that are indented as far. */
void terminal_paragraph(const char *lead, const char *words);

/* Prints each of the lines after `indent`. */
void terminal_indented(const char *indent, const char *lines);

/* As much of one field's value as is worth showing. */
#define TERMINAL_VALUE_MOST 200

/* Prints up to `most` bytes of someone else's words, such that no terminal acts on them. */
void terminal_words(const char *words, size_t most);

/* Prints `lead`, then the string as JSON: quoted, or null for NULL. */
void terminal_json(const char *lead, const char *string);

/* Prints "conduct: SENTENCE" to stderr, and returns STATUS_TROUBLE. */
int terminal_complain(const char *format, ...) PRINTF_LIKE(1);

/* Flushes stdout. Gives `status`, or complains if any output was lost. */
int terminal_finish(int status);

#endif
