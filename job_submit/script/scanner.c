#include "job_submit/script/scanner.h"

#include <limits.h>
#include <string.h>

#define MOST_NESTING 32 /* deeper quotes and substitutions are read as plain text */

enum kind {
    PLAIN,
    BLANK,
    SEPARATOR,
    SPECIAL
};

static const unsigned char KINDS[UCHAR_MAX + 1] = {
    [' '] = BLANK,     ['\t'] = BLANK,    ['\r'] = BLANK,    ['\n'] = SEPARATOR,
    [';'] = SEPARATOR, ['|'] = SEPARATOR, ['('] = SEPARATOR, [')'] = SEPARATOR,
    ['&'] = SPECIAL,   ['<'] = SPECIAL,   ['>'] = SPECIAL,   ['\\'] = SPECIAL,
    ['\''] = SPECIAL,  ['"'] = SPECIAL,   ['`'] = SPECIAL,   ['$'] = SPECIAL,
};

static enum kind kind_of(char byte)
{
    return (enum kind)KINDS[(unsigned char)byte];
}

static size_t bytes_left(const struct scanner *scanner)
{
    return (size_t)(scanner->end - scanner->at);
}

static bool sees(const struct scanner *scanner, size_t ahead, char byte)
{
    return ahead < bytes_left(scanner) && scanner->at[ahead] == byte;
}

static bool take(struct scanner *scanner, char byte)
{
    if (!sees(scanner, 0, byte))
        return false;
    scanner->at++;
    return true;
}

static void skip_byte(struct scanner *scanner)
{
    if (scanner->at < scanner->end)
        scanner->at++;
}

static void skip_to(struct scanner *scanner, char byte)
{
    const char *found = memchr(scanner->at, byte, bytes_left(scanner));

    scanner->at = found ? found : scanner->end;
}

/* The length of the backslash and line end that come next, or 0. */
static size_t line_join(const struct scanner *scanner)
{
    if (!sees(scanner, 0, '\\'))
        return 0;
    if (sees(scanner, 1, '\n'))
        return 2;
    return sees(scanner, 1, '\r') && sees(scanner, 2, '\n') ? 3 : 0;
}

static inline void skip_blanks(struct scanner *scanner)
{
    while (scanner->at < scanner->end) {
        const size_t length = kind_of(*scanner->at) == BLANK ? 1 : line_join(scanner);

        if (length == 0)
            return;
        scanner->at += length;
    }
}

/* Copies the word at `at` without its quotes. */
static void read_delimiter(const char *at, const char *end, struct document *document)
{
    char quote = '\0';

    for (; at < end && *at != '\n' && document->length < LONGEST_DELIMITER; at++) {
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? '\0' : *at);
        else if (!quote && strchr(" \t\r;&|()<>", *at))
            return;
        else if (quote || *at != '\\')
            document->delimiter[document->length++] = *at;
    }
}

/* After "<<". Leaves the delimiter to be read as a word, too. */
static void expect_document(struct scanner *scanner)
{
    if (scanner->arithmetic || scanner->document_count == MOST_DOCUMENTS)
        return;

    struct document *document = &scanner->documents[scanner->document_count++];

    document->indented = take(scanner, '-');
    document->length = 0;

    const char *resume = scanner->at;

    skip_blanks(scanner);
    read_delimiter(scanner->at, scanner->end, document);
    scanner->at = resume;
}

static void skip_document(struct scanner *scanner, const struct document *document)
{
    while (scanner->at < scanner->end) {
        while (document->indented && sees(scanner, 0, '\t'))
            scanner->at++;

        struct slice line = {scanner->at, 0};

        skip_to(scanner, '\n');
        line.length = (size_t)(scanner->at - line.start);
        skip_byte(scanner);
        if (line.length > 0 && line.start[line.length - 1] == '\r')
            line.length--;
        if (line.length > LONGEST_DELIMITER)
            line.length = LONGEST_DELIMITER;
        if (slice_equals(line, (struct slice){document->delimiter, document->length}))
            return;
    }
}

/* Between "((" and "))", "<<" is a shift and '#' starts no comment. */
static void open_parenthesis(struct scanner *scanner)
{
    scanner->parentheses++;
    if (!scanner->arithmetic && sees(scanner, 0, '('))
        scanner->arithmetic = scanner->parentheses + 1;
}

static void close_parenthesis(struct scanner *scanner)
{
    if (scanner->parentheses == scanner->arithmetic)
        scanner->arithmetic = 0;
    if (scanner->parentheses > 0)
        scanner->parentheses--;
}

static bool at_separator(const struct scanner *scanner)
{
    return scanner->at < scanner->end &&
           (kind_of(*scanner->at) == SEPARATOR || (*scanner->at == '&' && !sees(scanner, 1, '>')));
}

static void skip_separator(struct scanner *scanner)
{
    const char separator = *scanner->at++;

    if (separator == '(') {
        open_parenthesis(scanner);
    } else if (separator == ')') {
        close_parenthesis(scanner);
    } else if (separator == '\n') {
        for (size_t i = 0; i < scanner->document_count; i++)
            skip_document(scanner, &scanner->documents[i]);
        scanner->document_count = 0;
    }
}

/* For `...` and $'...', in which only a backslash is special. */
static void skip_escaped(struct scanner *scanner, char closer)
{
    while (scanner->at < scanner->end && !take(scanner, closer)) {
        take(scanner, '\\');
        skip_byte(scanner);
    }
}

/* The shell's grammar is recursive, and MOST_NESTING bounds it. NOLINTBEGIN(misc-no-recursion) */
static void skip_special(struct scanner *scanner, bool quoted);
static inline bool next_word(struct scanner *scanner, struct slice *word);

/* For "...", ${...} and $[...]. */
static void skip_enclosed(struct scanner *scanner, char closer, bool quoted)
{
    while (scanner->at < scanner->end && !take(scanner, closer)) {
        if (kind_of(*scanner->at) == SPECIAL)
            skip_special(scanner, quoted);
        else
            scanner->at++;
    }
}

/* After "$(". */
static void skip_substitution(struct scanner *scanner)
{
    const size_t outside = scanner->parentheses;
    struct slice word;

    open_parenthesis(scanner);
    while (scanner->at < scanner->end && scanner->parentheses > outside)
        if (at_separator(scanner))
            skip_separator(scanner);
        else
            next_word(scanner, &word);
}

/* After '$'. */
static void skip_expansion(struct scanner *scanner, bool quoted)
{
    if (take(scanner, '('))
        skip_substitution(scanner);
    else if (take(scanner, '{'))
        skip_enclosed(scanner, '}', quoted);
    else if (take(scanner, '['))
        skip_enclosed(scanner, ']', quoted);
    else if (!quoted && take(scanner, '\''))
        skip_escaped(scanner, '\'');
    else
        take(scanner, '$');
}

/* Skips one byte, and whatever it opens. `quoted` is true between double quotes. */
static void skip_special(struct scanner *scanner, bool quoted)
{
    const char byte = *scanner->at++;

    if (byte == '\\') {
        skip_byte(scanner);
    } else if (byte == '`') {
        skip_escaped(scanner, '`');
    } else if (byte == '\'' && !quoted) {
        skip_to(scanner, '\'');
        skip_byte(scanner);
    } else if ((byte == '"' || byte == '$') && scanner->nesting < MOST_NESTING) {
        scanner->nesting++;
        if (byte == '"')
            skip_enclosed(scanner, '"', true);
        else
            skip_expansion(scanner, quoted);
        scanner->nesting--;
    }
}

/* The '&' of "2>&1" and the '|' of ">|" end no command. */
static void skip_redirection(struct scanner *scanner)
{
    const char direction = *scanner->at++;

    if (direction == '<' && take(scanner, '<')) {
        if (!take(scanner, '<'))
            expect_document(scanner);
    } else if (!take(scanner, '&') && direction == '>') {
        take(scanner, '|');
    }
}

static inline void skip_word(struct scanner *scanner)
{
    for (;;) {
        const char *at = scanner->at;

        while (at < scanner->end && kind_of(*at) == PLAIN)
            at++;
        scanner->at = at;
        if (at == scanner->end || kind_of(*at) != SPECIAL || line_join(scanner) > 0 ||
            at_separator(scanner))
            return;
        if (*at == '<' || *at == '>')
            skip_redirection(scanner);
        else
            skip_special(scanner, false);
    }
}

/* Returns false at the separator that ends the command, or at the end of the script. */
static inline bool next_word(struct scanner *scanner, struct slice *word)
{
    skip_blanks(scanner);
    if (sees(scanner, 0, '#') && !scanner->arithmetic) {
        skip_to(scanner, '\n');
        return false;
    }
    word->start = scanner->at;
    skip_word(scanner);
    word->length = (size_t)(scanner->at - word->start);
    return word->length > 0;
}
/* NOLINTEND(misc-no-recursion) */

bool scanner_next(struct scanner *scanner, struct script_command *command)
{
    struct slice word;

    do {
        if (scanner->at == scanner->end)
            return false;
        while (at_separator(scanner))
            skip_separator(scanner);
    } while (!next_word(scanner, &word));
    command->text.start = word.start;
    command->word_count = 0;
    do {
        if (command->word_count < SCRIPT_MOST_WORDS)
            command->words[command->word_count++] = word;
        command->text.length = (size_t)(scanner->at - command->text.start);
    } while (!at_separator(scanner) && next_word(scanner, &word));
    return true;
}
