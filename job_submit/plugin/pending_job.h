/* What a pending GPU job costs and what it waits for, found from its record with no call of Lua. */
#ifndef JOB_SUBMIT_PLUGIN_PENDING_JOB_H
#define JOB_SUBMIT_PLUGIN_PENDING_JOB_H

#include "job_submit/plugin/job_context.h"

/* What keeps it waiting, apart from its owner's limit and free hardware. */
enum job_wait {
    JOB_WAITS_FOR_NOTHING,
    JOB_WAITS_FOR_RELEASE,
    JOB_WAITS_FOR_LATER, /* a dependency, its begin time or its array's throttle */
    JOB_WAITS_FOR_SLURM, /* a partition, a reservation, a QOS, the site's licences and the like */
};

struct pending_job {
    struct charge price;
    int64_t gpus;
    bool has_room;      /* the nodes could take it now */
    bool is_particular; /* there are GPUs in its partitions that it cannot use */
};

/* These take a heterogeneous job's first component, and mind them all. */
enum job_wait job_wait(job_record_t *job, time_t now);
int pending_job_read(struct plugin *plugin, job_record_t *job, enum assumption assumption,
                     struct pending_job *pending);

/* The same for any two jobs that wait for the same hardware. */
uint64_t job_shape(const job_record_t *job);

/* Has squeue give the reason Licenses, or no longer. Any reason that still holds is kept. */
void job_show_wait(job_record_t *job, bool waits_for_limit);

/* The same for a job to which the scheduler has just given that reason. Nothing visible changes. */
void job_recode_wait(job_record_t *job);

/* Takes back the reason ReqNodeNotAvail, which Slurm never does while the job is closed. */
void job_forget_missing_nodes(job_record_t *job);

#endif
