/* A rulebook in a scratch folder, the lab's cluster, and the last verdict. One test at a time. */
#ifndef TESTS_UNIT_SUPPORT_FIXTURE_H
#define TESTS_UNIT_SUPPORT_FIXTURE_H

#include "job_submit/engine/evaluate.h"
#include "job_submit/model/placement.h"
#include "tests/unit/support/lab.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define court_test(test) cmocka_unit_test_setup_teardown(test, court_setup, court_teardown)

extern struct court {
    struct cluster *cluster;
    struct rulebook *rulebook;
    const char *problems;   /* of the last loading, one a line */
    struct inquiry inquiry; /* a test may set `now`, `live` and the like */
    struct verdict verdict;
    const char *message; /* what the user reads */
    struct arena arena;  /* lasts until the teardown */
} court;

int court_setup(void **state);
int court_teardown(void **state);

void court_use_cluster(struct cluster_spec spec);

/* lab_job() with other fields: "tasks=3 comment='two words' time_limit=none mem_per_cpu=all". */
struct request court_job(const char *fields);

/* Valid until the next call. */
const struct placement *court_place(const char *fields);

/* Writes conduct.d/ID.lua. */
void court_policy(const char *id, const char *source);

/* The same, from the bodies of its functions, either of which may be NULL. It has max = 2. */
void court_hooks(const char *id, const char *rewrite, const char *check);

/*
 * Writes conduct.conf and loads it, with the present rulebook as the previous one. The settings
 * start inside [conduct], on line 3. Unless they set it, the time budget is ample.
 */
void court_load(const char *settings);

/* The same with the shipped policies. Run from the repository's root. */
void court_load_shipped(const char *settings);

/* Each gives whether the job is accepted. */
bool court_judge(struct request job);
bool court_submit(const char *fields);
bool court_edit(const char *before, const char *edit);

/* The text of the first finding with that outcome, or NULL. */
const char *court_finding(enum outcome outcome);

/* `count` copies of `piece` between `head` and `tail`. */
const char *court_repeat(const char *head, const char *piece, size_t count, const char *tail);

#endif
