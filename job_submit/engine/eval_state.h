/* One evaluation of one job: all that a policy can read or change while it runs. */
#ifndef JOB_SUBMIT_ENGINE_EVAL_STATE_H
#define JOB_SUBMIT_ENGINE_EVAL_STATE_H

#include "job_submit/engine/catalog.h"
#include "job_submit/engine/conduct_config.h"
#include "job_submit/engine/eval_input.h"
#include "job_submit/engine/rule.h"
#include "job_submit/model/placement.h"

struct eval_state {
    const struct conduct_config *config;
    const struct catalog *catalog;
    const struct eval_input *input;
    struct verdict *verdict;
    struct request *job; /* the verdict's */
    struct arena *arena; /* the verdict's */
    size_t arena_limit;
    struct slice script; /* its start is NULL until a policy asks for it */

    /* The call in progress. */
    const struct rule *rule;
    const struct policy_value *values; /* the rule's, with the owner's grants laid over them */
    enum hook hook;
    int said[OUTCOME_COUNT];   /* findings so far */
    bool wrote;                /* it has changed the job */
    bool asked_for_excuse;     /* it has called ctx.excused(), and so waives the rule itself */
    struct cached_call *draft; /* NULL once it has done what a cached call could not repeat */

    int64_t gpus; /* UNSET until worked out, like the placement */
    bool placed;  /* the placement is up to date; its `job` is NULL until it has first been made */
    struct placement placement;
};

/* Empties the verdict, and leaves the state as eval_state_reset() does. */
void eval_state_init(struct eval_state *eval, const struct conduct_config *config,
                     const struct catalog *catalog, const struct eval_input *input,
                     struct verdict *verdict);

/* Starts over from the job as it was asked for, with nothing found or changed. */
void eval_state_reset(struct eval_state *eval);

/* Puts back an earlier state of the job. */
void eval_state_restore(struct eval_state *eval, const struct request *job);

/* NULL if memory ran out. */
const struct placement *eval_state_placement(struct eval_state *eval);

/* The most GPUs that Slurm could allocate, to all components together. */
int64_t eval_state_gpus(struct eval_state *eval);

/* Call it before a policy is given the environment or a FIELD_PRIVATE field. */
void eval_state_read_private(const struct eval_state *eval, const char *field);

bool eval_state_may_set(const struct eval_state *eval, const struct field *field);

/*
 * These note the change for the rule at work. They ignore what it is too late to change, and give
 * whether they changed anything.
 */
bool eval_state_set_number(struct eval_state *eval, const struct field *field, int64_t number);
bool eval_state_set_text(struct eval_state *eval, const struct field *field, const char *text);
void eval_state_set_env(struct eval_state *eval, const char *name, const char *value);

/* The reason that the job's exception tag gives: NULL without one, and maybe empty. */
const char *eval_state_exception(struct eval_state *eval);

/* Whether the job's exception waives the rule at work. If so, that is recorded. */
bool eval_state_excuse(struct eval_state *eval);

/* Adds a copy of the finding, for the rule at work and as its mode has it. */
void eval_state_find(struct eval_state *eval, struct finding finding);

/* Any text, as one printable line in the verdict's arena. */
const char *eval_state_printable(struct eval_state *eval, struct slice text, size_t most);

#endif
