#include "common/cli/terminal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/arguments.h"
#include "common/slice.h"
#include "common/text.h"

#define COLUMNS 100

void terminal_print(enum style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",     [STYLE_DIM] = "2",  [STYLE_GOOD] = "32",
        [STYLE_WARNING] = "33", [STYLE_BAD] = "31",
    };
    const char *no_colour = getenv("NO_COLOR");
    const char *term = getenv("TERM");
    const bool coloured = style != STYLE_PLAIN && !(no_colour && *no_colour) &&
                          !(term && strcmp(term, "dumb") == 0) && isatty(STDOUT_FILENO);
    va_list arguments;

    if (coloured)
        printf("\033[%sm", codes[style]);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    if (coloured)
        fputs("\033[0m", stdout);
}

static size_t width_of(struct slice word)
{
    size_t width = 0;

    for (size_t i = 0; i < word.length; i++)
        width += (word.start[i] & 0xC0) != 0x80;
    return width;
}

void terminal_paragraph(const char *lead, const char *words)
{
    const size_t indent = width_of(slice_of(lead));
    struct slice rest = slice_of(words);
    struct slice word;
    size_t column = indent;

    fputs(lead, stdout);
    while (slice_next(&rest, " \n", &word)) {
        if (column > indent && column + 1 + width_of(word) > COLUMNS) {
            printf("\n%*s", (int)indent, "");
            column = indent;
        }
        printf("%s%.*s", column > indent ? " " : "", (int)word.length, word.start);
        column += (column > indent) + width_of(word);
    }
    putchar('\n');
}

void terminal_indented(const char *indent, const char *lines)
{
    while (*lines) {
        const size_t length = strcspn(lines, "\n");

        printf("%s%.*s\n", indent, (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void print_and_free(struct text *text)
{
    if (text->failed)
        exit(terminal_complain("out of memory"));
    fputs(text_string(text), stdout);
    text_free(text);
}

void terminal_words(const char *words, size_t most)
{
    struct text printable = {0};

    text_add_printable(&printable, words, strlen(words), most);
    print_and_free(&printable);
}

void terminal_json(const char *lead, const char *string)
{
    struct text json = {0};

    text_add(&json, lead);
    text_add_json(&json, string);
    print_and_free(&json);
}

int terminal_complain(const char *format, ...)
{
    va_list arguments;

    fflush(stdout);
    fputs("conduct: ", stderr);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return STATUS_TROUBLE;
}

int terminal_finish(int status)
{
    if (fflush(stdout) != 0)
        return terminal_complain("cannot write the output: %s", strerror(errno));
    return ferror(stdout) ? terminal_complain("cannot write the output") : status;
}
