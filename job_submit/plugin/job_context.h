/*
 * A hearing is one judgement of one job, whether it is a submission or exists already. All of it
 * needs the plugin's mutex, and slurmctld's job, node and partition locks.
 */
#ifndef JOB_SUBMIT_PLUGIN_JOB_CONTEXT_H
#define JOB_SUBMIT_PLUGIN_JOB_CONTEXT_H

#include "job_submit/engine/evaluate.h"
#include "job_submit/model/seat.h"
#include "job_submit/plugin/slurmctld.h"

struct plugin;

/* How the owner's other jobs are taken, when the rules ask whether a job could start. */
enum outlook {
    OUTLOOK_NEW_JOB,         /* it comes after all of them */
    OUTLOOK_NOW,             /* its turn has come */
    OUTLOOK_AFTER_OWN_JOBS,  /* suppose that the running ones had ended, and its time had come */
    OUTLOOK_BEHIND_OWN_JOBS, /* its turn has not come, if it is counted at all */
};

struct hearing {
    struct plugin *plugin;
    const job_record_t *record; /* NULL for a submission */
    enum outlook outlook;
    struct request job;
    bool has_names; /* the name service has answered about its owner */
    struct inquiry inquiry;
    struct verdict verdict;
    struct arena arena;
};

/* Brings the facts up to date. Fails for want of memory; hearing_close() follows either way. */
int hearing_open(struct hearing *hearing, struct plugin *plugin, enum event event,
                 enum stage stage);

/* Fills in what Slurm will only add later: names, defaults, alternate partitions. */
void hearing_complete(struct hearing *hearing, struct request *job);

/* A job that exists, complete, and with its other components counted. */
struct request hearing_read_record(struct hearing *hearing, job_record_t *record);

/* Judges hearing->job into hearing->verdict. Fails for want of memory. */
int hearing_judge(struct hearing *hearing);

/*
 * Whether the rules have had their time for this hold of slurmctld's locks. A judgement that has
 * begun is finished, so the locks are held for that much longer.
 */
bool hearing_is_overtime(const struct plugin *plugin);

/* Whether the verdict may change once the names come. EAGAIN then makes Slurm's commands retry. */
bool hearing_awaits_names(struct hearing *hearing);

/* Logs and records the verdict. */
void hearing_publish(struct hearing *hearing);

/* For a verdict that is not published: logs, counts and announces the policies that failed. */
void hearing_report_failures(struct hearing *hearing);

/* The user's seat. With none to be had it says so loudly, and gives 0. */
int64_t hearing_lend_seat(struct plugin *plugin, uid_t uid, time_t now);

/*
 * Overrules the verdict for licences that a seat cannot be added to, or that reach into one. Gives
 * Slurm's code.
 */
int hearing_check_licenses(struct hearing *hearing, const char *own, const char *per_task,
                           char **message);

/* Overrules the verdict, telling the user the sentence. */
void hearing_overrule(struct hearing *hearing, const char *english, char **message);

void hearing_close(struct hearing *hearing);

#endif
