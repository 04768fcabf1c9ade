/*
 * What follows an edit, once Slurm has applied or refused it: it is logged, and a pending job is
 * judged as it really is. All of it needs the job write lock.
 *
 * The hook cannot make an edit safe by rewriting it. Slurm applies an edit field by field and stops
 * at the first that it dislikes, so a user can have one half without the other. It also uses one
 * descriptor for every task of an array. So the hook only judges the job as it would become, and
 * then delays its start until it has been checked again, a moment later.
 */
#ifndef JOB_SUBMIT_PLUGIN_EDIT_RECHECK_H
#define JOB_SUBMIT_PLUGIN_EDIT_RECHECK_H

#include "job_submit/engine/evaluate.h"
#include "job_submit/plugin/slurmctld.h"

struct plugin;
struct job_context;

/* There is at most one: each edit begins by closing the one before. */
struct edit_recheck {
    uint32_t job_id; /* 0 for none */
    struct request before;
    bool predates_rules; /* as in struct eval_input */
    struct arena arena;

    /* For the log, unless it is an admin's. */
    bool by_admin;
    struct request asked;
    struct eval_input input;
    struct verdict verdict;

    /* Of a pending job. */
    time_t begin_time; /* its own */
    time_t delayed_until;
    bool is_delayed;
};

/*
 * For an edit that is let through. Takes over the job context's verdict, unless it is an admin's.
 * Fails, having changed nothing, for want of memory.
 */
int edit_recheck_open(struct job_context *context, const job_record_t *job, bool by_admin);

/* Then takes our steering off a pending job, so the edit meets its owner's request. Delays it. */
void edit_recheck_delay(struct job_context *context, job_desc_msg_t *edit, job_record_t *job);

/* Logs the last edit, if any. Ends its delay, and steers its job or holds it. */
void edit_recheck_close(struct plugin *plugin);

/* Whether it was held because an edit left it breaking a rule, and no admin has released it. */
bool edit_recheck_holds(const job_record_t *job);

void edit_recheck_free(struct edit_recheck *recheck);

#endif
