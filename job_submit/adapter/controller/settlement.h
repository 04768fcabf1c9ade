/*
 * Judging a pending job as it really is, and steering and charging it in its record. All of it
 * needs the job write lock.
 *
 * The hook cannot make an edit safe by rewriting it. Slurm applies an edit field by field and stops
 * at the first that it dislikes, so a user can have one half without the other. It also uses one
 * descriptor for every task of an array. So the hook only judges the job as it would become, and
 * then bars it from starting until it has been settled, a moment later.
 */
#ifndef CONTROLLER_SETTLEMENT_H
#define CONTROLLER_SETTLEMENT_H

#include "job_submit/adapter/controller/slurmctld.h"
#include "job_submit/facts/request.h"

struct plugin;
struct hearing;

/* There is at most one: each edit begins by settling the one before. */
struct unsettled {
    uint32_t job_id; /* 0 for none */
    struct request before;
    bool predates_rules; /* as in struct inquiry */
    bool by_admin;       /* the job is then never held */
    time_t begin_time;   /* the job's own */
    time_t barred_until;
    struct arena arena;
};

/*
 * Takes our steering off the job, for the edit to be applied to what its owner asked for, and bars
 * it. Fails, having changed nothing, for want of memory.
 */
int settlement_open(struct hearing *hearing, job_desc_msg_t *edit, job_record_t *job,
                    bool by_admin);

/* Lifts the bar from the last edit's job, if any. Then steers and charges it, or holds it. */
void settlement_close(struct plugin *plugin);

/* Whether it was held because an edit left it breaking a rule, and no admin has released it. */
bool settlement_holds(const job_record_t *job);

/* Lets the rules steer a job again that has waited in vain for its card. */
void settlement_steer_again(struct plugin *plugin, uint32_t job_id);

#endif
