/*
 * The examples beside a policy. A title starts at the margin, and its lines are indented:
 *
 *     Four GPUs are too many
 *         given max = 3
 *         sbatch --nodes=2 --gres=gpu:2
 *         refused: 4 GPUs (2 on each of 2 nodes)
 */
#ifndef CONDUCT_TEST_EXAMPLE_H
#define CONDUCT_TEST_EXAMPLE_H

#include "common/settings/settings.h"
#include "job_submit/engine/eval_input.h"
#include "job_submit/engine/verdict.h"

enum expectation_kind {
    EXPECT_ACCEPTED,  /* no refusal, and nothing else that the example does not expect */
    EXPECT_OUTCOME,   /* "refused", "warned: TEXT" and so on */
    EXPECT_VALUE,     /* "job.time_limit = 00:20:00" */
    EXPECT_UNCHANGED, /* the rule rewrites nothing */
};

struct expectation {
    enum expectation_kind kind;
    int line;
    enum outcome outcome;
    const char *field; /* a field's name, "gpus", "purpose" or "env.NAME" */
    const char *text;  /* part of the message, or the value; or NULL */
    struct expectation *next;
};

/* "given job.alloc_node = login1", or "edit job.time_limit = 2h". */
struct assignment {
    const struct field *field;
    const char *text;
    int64_t number;
    struct assignment *next;
};

/* "line projects.txt = climate": what conduct.lines() gets, in place of the site's own file. */
struct example_list {
    const char *name, *lines;
    int line;
    struct example_list *next;
};

struct example {
    const char *title;
    int line, command_line;
    bool broken; /* a mistake in it has been reported */

    const char *const *env;   /* the NAME=value words before the program; ends with NULL */
    const char *const *words; /* the program and its arguments; ends with NULL */
    struct text script;
    struct settings_file *settings;
    const char *user, *groups;         /* or NULL */
    const char *busy;                  /* the nodes on which nothing is free, or NULL */
    const char *other_rules;           /* the other rules that run, or NULL */
    struct assignment *given;          /* what no option of sbatch can say */
    struct assignment *edit;           /* if there is one, the expectations are about it */
    const struct card_sample *samples; /* likewise, about the job as it runs with these */
    struct example_list *lists;
    const struct reservation *reservations;
    struct expectation *expectations;
    struct example *next;
};

/* Starts as {0}. */
struct example_file {
    const char *path, *rule;
    struct example *examples;
    struct arena arena;
};

/* Reports every mistake with its file and line. The strings must outlive the result. */
void example_file_read(struct example_file *file, const char *path, const char *rule,
                       struct problem_list *problems);

void example_file_free(struct example_file *file);

#endif
