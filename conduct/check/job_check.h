/* Judges a captured job just as the controller would, component by component. */
#ifndef CONDUCT_CHECK_JOB_CHECK_H
#define CONDUCT_CHECK_JOB_CHECK_H

#include "conduct/client/request_capture.h"
#include "job_submit/engine/evaluate.h"

/* Starts as {0}. It borrows from the capture. */
struct job_check {
    struct verdict *verdicts; /* one for each component, up to the first that is refused */
    size_t count;
    bool accepted;
    struct text message; /* what the job's owner would read */
};

/*
 * `input` gives the cluster, its live facts and the time. The components already have their
 * owner's names and their reservation's nodes. Fails only for want of memory.
 */
int job_check_run(struct job_check *check, struct rulebook *rulebook, struct eval_input input,
                  struct request_capture *capture, struct problem *problem);

void job_check_free(struct job_check *check);

#endif
