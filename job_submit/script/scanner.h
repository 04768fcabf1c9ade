/* Splits a shell script into its simple commands. */
#ifndef JOB_SUBMIT_SCRIPT_SCANNER_H
#define JOB_SUBMIT_SCRIPT_SCANNER_H

#include "common/slice.h"

#define SCRIPT_MOST_WORDS 64
#define MOST_DOCUMENTS 16 /* on one line; bash allows no more */
#define LONGEST_DELIMITER 128

/*
 * Commands end at an unquoted line end, ';', '&', '|', '(' or ')'; a backslash joins lines.
 * Comments and the bodies of here-documents hold no commands. Quotes, $(...), ${...}, backquotes
 * and redirections such as 2>&1 stay inside their word. A quote that is never closed takes the
 * rest of the script, as it does in the shell.
 */
struct script_command {
    int line;                              /* where it starts, from 1 */
    struct slice text;                     /* as written */
    struct slice words[SCRIPT_MOST_WORDS]; /* as written, with their quotes */
    size_t word_count;                     /* further words are only in `text` */
};

/* A here-document whose body starts after the present line. */
struct document {
    char delimiter[LONGEST_DELIMITER];
    size_t length;
    bool indented;
};

/* Starts with only `at` and `end` set. */
struct scanner {
    const char *at, *end;
    int nesting;
    size_t parentheses;
    size_t arithmetic; /* `parentheses` inside the "((" that is open, or 0 */
    struct document documents[MOST_DOCUMENTS];
    size_t document_count;
};

/* Fills in all but the line. Returns false at the end of the script. */
bool scanner_next(struct scanner *scanner, struct script_command *command);

#endif
