/* A rulebook in a scratch folder, the lab's cluster, and the last verdict. One test at a time. */
#ifndef TESTS_UNIT_SUPPORT_FIXTURE_H
#define TESTS_UNIT_SUPPORT_FIXTURE_H

#include "job_submit/engine/evaluate.h"
#include "job_submit/model/placement.h"
#include "tests/unit/support/lab.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define fixture_test(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

extern struct fixture {
    struct cluster *cluster;
    struct rulebook *rulebook;
    const char *problems;    /* of the last loading, one a line */
    struct eval_input input; /* a test may set `now`, `live` and the like */
    struct verdict verdict;
    const char *message; /* what the user reads */
    struct arena arena;  /* lasts until the teardown */
} fixture;

int fixture_setup(void **state);
int fixture_teardown(void **state);

void fixture_use_cluster(struct cluster_spec spec);

/* lab_job() with other fields: "tasks=3 comment='two words' time_limit=none mem_per_cpu=all". */
struct request fixture_job(const char *fields);

/* Valid until the next call. */
const struct placement *fixture_place(const char *fields);

/* Writes conduct.d/ID.lua. */
void fixture_policy(const char *id, const char *source);

/* The same, from the bodies of its functions, either of which may be NULL. It has max = 2. */
void fixture_hooks(const char *id, const char *rewrite, const char *check);

/*
 * Writes conduct.conf and loads it, with the present rulebook as the previous one. The settings
 * start inside [conduct], on line 3. Unless they set it, the time budget is ample.
 */
void fixture_load(const char *settings);

/* The same with the shipped policies. Run from the repository's root. */
void fixture_load_shipped(const char *settings);

/* Each gives whether the job is accepted. */
bool fixture_judge(struct request job);
bool fixture_submit(const char *fields);
bool fixture_edit(const char *before, const char *edit);

/* The text of the first finding with that outcome, or NULL. */
const char *fixture_finding(enum outcome outcome);

/* `count` copies of `piece` between `head` and `tail`. */
const char *fixture_repeat(const char *head, const char *piece, size_t count, const char *tail);

#endif
