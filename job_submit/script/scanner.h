/* Splits a shell script into its simple commands. */
#ifndef JOB_SUBMIT_SCRIPT_SCANNER_H
#define JOB_SUBMIT_SCRIPT_SCANNER_H

#include "job_submit/script/script.h"

#define MOST_DOCUMENTS 16 /* on one line; bash allows no more */
#define LONGEST_DELIMITER 128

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
