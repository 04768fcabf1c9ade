/* The outcome of a run, and how it is printed. */
#ifndef NODECHECK_OUTPUT_NODE_REPORT_H
#define NODECHECK_OUTPUT_NODE_REPORT_H

#include <stdbool.h>

#include "common/text.h"
#include "nodecheck/base/node_finding.h"
#include "nodecheck/slurm/controller.h"

/* Of each object that --json prints. */
#define OUTPUT_VERSION 1

/* Starts as zeros, and holds no pointer: a worker fills it in. */
struct node_report {
    char node[NODE_NAME_MAX]; /* "" for a saved log */
    bool dry_run;
    enum action action; /* that was taken, or in a dry run would have been */
    struct reason reason;
    struct node_findings findings;
};

/* Prints to stdout, and returns the exit code. */
enum exit_code node_report_print(const struct node_report *report, bool as_json);

/* Prints and frees the text. Returns `code`, or EXIT_UNKNOWN if success could not be printed. */
enum exit_code node_report_print_text(struct text *text, enum exit_code code);

#endif
