/* A captured job before the rules, put to them just as the controller would put it. */
#ifndef CONDUCT_CHECK_JOB_CHECK_H
#define CONDUCT_CHECK_JOB_CHECK_H

#include "conduct/client/request_capture.h"
#include "job_submit/engine/evaluate.h"

/* Starts as {0}. It borrows from the capture. */
struct hearing {
    struct verdict *verdicts; /* one for each component, up to the first that is refused */
    size_t count;
    bool accepted;
    struct text message; /* what the job's owner would read */
};

/*
 * `inquiry` gives the cluster, its live facts and the time. The components already have their
 * owner's names and their reservation's nodes. Fails only for want of memory.
 */
int hearing_hold(struct hearing *hearing, struct rulebook *rulebook, struct inquiry inquiry,
                 struct capture *capture, struct problem *problem);

void hearing_free(struct hearing *hearing);

#endif
