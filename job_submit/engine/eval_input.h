/* All that a verdict depends on, besides the rules: the job, the cluster and the moment. */
#ifndef JOB_SUBMIT_ENGINE_EVAL_INPUT_H
#define JOB_SUBMIT_ENGINE_EVAL_INPUT_H

#include <time.h>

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

#endif
