/* One example, run through Slurm's own option parser and the engine. */
#ifndef CONDUCT_TEST_EXAMPLE_RUN_H
#define CONDUCT_TEST_EXAMPLE_RUN_H

#include "conduct/test/example.h"
#include "job_submit/engine/rulebook.h"

/* The caller gives the first four, and ends with example_run_free(). */
struct example_run {
    const struct example_file *file;
    const struct example *example;
    const char *policy_dir;
    const char *snapshot; /* NULL for the sample cluster */

    struct problem_list problems; /* none if it passed */
    struct problem impurity;      /* why the rule must not be marked pure; else empty */
    struct text message;          /* what the job's owner would have read */
};

void example_run_start(struct example_run *run);

/* For a rule that has no example: fails if a plain job shows that it must not be marked pure. */
int example_run_try_plain_job(const struct rulebook *rulebook, const char *rule,
                              const char *snapshot, struct problem *problem);

void example_run_free(struct example_run *run);

#endif
