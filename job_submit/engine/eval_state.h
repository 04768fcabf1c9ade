/* One pass of the rules over one job: all that a policy can read or change while it runs. */
#ifndef JOB_SUBMIT_ENGINE_EVAL_STATE_H
#define JOB_SUBMIT_ENGINE_EVAL_STATE_H

#include "job_submit/engine/call_cache.h"
#include "job_submit/engine/evaluate.h"
#include "job_submit/model/placement.h"

struct trial {
    const struct rulebook *rulebook;
    const struct inquiry *inquiry;
    struct verdict *verdict;
    struct request *job; /* the verdict's */
    struct arena *arena; /* the verdict's */
    size_t arena_limit;
    struct slice script; /* its start is NULL until a policy asks for it */

    /* The call in progress. */
    const struct rule *rule;
    const struct option_value *values; /* the rule's, with the owner's grants laid over them */
    enum hook hook;
    int said[OUTCOME_COUNT]; /* findings so far */
    bool wrote;              /* it has changed the job */
    bool minds_excuse;       /* it has called ctx.excused(), and so waives the rule itself */
    struct precedent *draft; /* NULL once it has done what a precedent could not repeat */

    int64_t gpus; /* UNSET until worked out, like the placement */
    bool placed;  /* the placement is up to date; its `job` is NULL until it has first been made */
    struct placement placement;
};

/* Empties the verdict, and leaves the trial as trial_reset() does. */
void trial_init(struct trial *trial, const struct rulebook *rulebook, const struct inquiry *inquiry,
                struct verdict *verdict);

/* Starts over from the job as it was asked for, with nothing found or changed. */
void trial_reset(struct trial *trial);

/* Puts back an earlier state of the job. */
void trial_restore(struct trial *trial, const struct request *job);

/* NULL if memory ran out. */
const struct placement *trial_placement(struct trial *trial);

/* The most GPUs that Slurm could allocate, to all components together. */
int64_t trial_gpus(struct trial *trial);

/* Call it before a policy is given the environment or a FIELD_PRIVATE field. */
void trial_read_private(const struct trial *trial, const char *field);

bool trial_may_set(const struct trial *trial, const struct field *field);

/*
 * These note the change for the rule at work. They ignore what it is too late to change, and give
 * whether they changed anything.
 */
bool trial_set_number(struct trial *trial, const struct field *field, int64_t number);
bool trial_set_text(struct trial *trial, const struct field *field, const char *text);
void trial_set_env(struct trial *trial, const char *name, const char *value);

/* The reason that the job's exception tag gives: NULL without one, and maybe empty. */
const char *trial_exception(struct trial *trial);

/* Whether the job's exception waives the rule at work. If so, that is recorded. */
bool trial_excuse(struct trial *trial);

/* Adds a copy of the finding, for the rule at work and as its mode has it. */
void trial_find(struct trial *trial, struct finding finding);

/* Any text, as one printable line in the trial's arena. */
const char *trial_printable(struct trial *trial, struct slice text, size_t most);

#endif
