/* All that a verdict depends on, besides the rules: the job, the cluster and the moment. */
#ifndef JOB_SUBMIT_ENGINE_EVAL_INPUT_H
#define JOB_SUBMIT_ENGINE_EVAL_INPUT_H

#include <time.h>

#include "job_submit/model/live.h"

enum event {
    EVENT_SUBMIT,
    EVENT_UPDATE,
    EVENT_WAIT,  /* a job that was steered to a card has not started, and may be steered again */
    EVENT_WATCH, /* a running job has new samples of its cards */
};
extern const char *const event_names[];

/* One card of a running job. Any number may be UNSET, for unknown. */
struct card_sample {
    const char *node, *type;
    int64_t index;
    int64_t use;          /* percent */
    int64_t memory, size; /* MiB */
    int64_t idle;         /* minutes for which no work has been seen; UNSET also if it works */
    const struct card_sample *next;
};

struct eval_input {
    enum event event;
    enum stage stage; /* STAGE_SUBMIT for a submission */
    const struct request *job;
    const struct cluster *cluster;
    struct live live;
    time_t now;

    /* Of a job that exists. NULL and false for a submission. */
    const struct request *before;    /* as it was before the edit */
    const struct request *submitted; /* what the edit asked for, if `job` has its rewrites in it */
    const char *waited_for;          /* the card that it has been steered to so far */
    bool predates_rules;             /* no rule has left a mark on it */
    const struct card_sample *samples; /* for EVENT_WATCH */
};

#endif
