/* Runs the rewrites, then the checks. One thread at a time may use a rulebook. */
#ifndef JOB_SUBMIT_ENGINE_EVALUATE_H
#define JOB_SUBMIT_ENGINE_EVALUATE_H

#include <time.h>

#include "job_submit/engine/rulebook.h"
#include "job_submit/engine/verdict.h"
#include "job_submit/model/cluster.h"
#include "job_submit/model/live.h"

enum event {
    EVENT_SUBMIT,
    EVENT_UPDATE,
    EVENT_WAIT, /* a job that was steered to a card has not started, and may be steered again */
};
extern const char *const event_names[];

struct eval_input {
    enum event event;
    enum stage stage; /* STAGE_SUBMIT for a submission */
    const struct request *job;
    const struct cluster *cluster;
    struct live live;
    time_t now;

    /* Of a job that exists. NULL and false for a submission. */
    const struct request *before; /* as it was before the edit */
    const char *waited_for;       /* the card that it has been steered to so far */
    bool predates_rules;          /* no rule has left a mark on it */
};

/*
 * A policy that fails is a finding, not a failure: -1 means that memory ran out. Either way the
 * caller ends with verdict_free(). With `before`, what the edit does not worsen is tolerated, and
 * a job that predates the rules is not rewritten for an edit that changes nothing for them.
 */
int evaluate(struct rulebook *rulebook, const struct eval_input *input, struct verdict *verdict);

#endif
