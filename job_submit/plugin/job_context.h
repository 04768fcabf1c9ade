/*
 * A job context is one judgement of one job, whether it is a submission or exists already. All of
 * it needs the plugin's mutex, and slurmctld's job, node and partition locks.
 */
#ifndef JOB_SUBMIT_PLUGIN_JOB_CONTEXT_H
#define JOB_SUBMIT_PLUGIN_JOB_CONTEXT_H

#include "job_submit/engine/evaluate.h"
#include "job_submit/model/seat.h"
#include "job_submit/plugin/slurmctld.h"

struct plugin;

/* How the owner's other jobs are taken, when the rules ask whether a job could start. */
enum assumption {
    ASSUMPTION_NEW_JOB,         /* it comes after all of them */
    ASSUMPTION_NOW,             /* its turn has come */
    ASSUMPTION_AFTER_OWN_JOBS,  /* suppose that the running ones had ended, and its time had come */
    ASSUMPTION_BEHIND_OWN_JOBS, /* its turn has not come, if it is counted at all */
};

struct job_context {
    struct plugin *plugin;
    const job_record_t *record; /* NULL for a submission */
    int64_t opened_ns;
    enum assumption assumption;
    struct request job;
    bool has_names; /* the name service has answered about its owner */
    struct eval_input input;
    struct verdict verdict;
    struct arena arena;
};

/* False under a mild [conduct] mode, when no request is refused, changed or delayed. */
bool job_context_enforces(const struct plugin *plugin);

/* Brings the facts up to date. Fails for want of memory; job_context_close() follows either way. */
int job_context_open(struct job_context *context, struct plugin *plugin, enum event event,
                     enum stage stage);

/*
 * Fills in what Slurm will only add later: names, defaults and, for a job that is placed anew,
 * alternate partitions. One that is already queued in a drained partition stays there.
 */
void job_context_complete(struct job_context *context, struct request *job, bool is_placed_anew);

/* A job that exists, complete, and with its other components counted. */
struct request job_context_read_record(struct job_context *context, job_record_t *record);

/* Judges context->job into context->verdict. Fails for want of memory. */
int job_context_judge(struct job_context *context);

/*
 * Whether the rules have had their time for this hold of slurmctld's locks. A judgement that has
 * begun is finished, so the locks are held for that much longer.
 */
bool job_context_is_overtime(const struct plugin *plugin);

/* Whether the verdict may change once the names come. EAGAIN then makes Slurm's commands retry. */
bool job_context_awaits_names(struct job_context *context);

/* Logs and records the verdict. */
void job_context_publish(struct job_context *context);

/* For a verdict that is not published: logs, counts and announces the policies that failed. */
void job_context_report_failures(struct job_context *context);

/* The user's seat. With none to be had it says so loudly, and gives 0. */
int64_t job_context_lend_seat(struct plugin *plugin, uid_t uid, time_t now);

/*
 * Overrules the verdict for licences that a seat cannot be added to, or that reach into one. Gives
 * Slurm's code.
 */
int job_context_check_licenses(struct job_context *context, const char *own, const char *per_task,
                               char **message);

/* Overrules the verdict, telling the user the sentence. */
void job_context_overrule(struct job_context *context, const char *english, char **message);

void job_context_close(struct job_context *context);

#endif
