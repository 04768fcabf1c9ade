/*
 * job_modify(), and the other changes that we make to jobs that exist. All need the job write lock.
 *
 * The hook cannot make an edit safe by rewriting it. Slurm applies an edit field by field and stops
 * at the first that it dislikes, so a user can have one half without the other. It also uses one
 * descriptor for every task of an array. So the hook only judges the job as it would become, and
 * then keeps it from starting. A moment later the job is judged as it really is, and is steered and
 * charged in its record: it is settled.
 */
#ifndef CONTROLLER_EDIT_H
#define CONTROLLER_EDIT_H

#include "job_submit/adapter/controller/slurmctld.h"
#include "job_submit/facts/request.h"

struct plugin;

/* There is at most one: each edit begins by settling the one before. */
struct unsettled {
    uint32_t job_id; /* 0 for none */
    struct request before;
    bool predates_rules;
    time_t begin_time; /* the job's own */
    time_t barred_until;
    struct arena arena;
};

/* Gives Slurm's error code. `message` may be NULL. */
int edit_judge(struct plugin *plugin, job_desc_msg_t *descriptor, job_record_t *job, uid_t editor,
               char **message);

void edit_settle(struct plugin *plugin);

/* Lets the rules steer a job again that has waited in vain for its card. */
void edit_steer_again(struct plugin *plugin, uint32_t job_id);

#endif
