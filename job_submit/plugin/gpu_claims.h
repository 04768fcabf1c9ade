/*
 * What jobs have been promised and do not hold yet: the cards that they were steered to and, until
 * a scan has seen them, their part of their owner's limit. Without this a burst of jobs would all
 * be sent to the same cards.
 */
#ifndef JOB_SUBMIT_PLUGIN_GPU_CLAIMS_H
#define JOB_SUBMIT_PLUGIN_GPU_CLAIMS_H

#include "job_submit/model/seat.h"
#include "job_submit/plugin/slurmctld.h"

#define GPU_CLAIMS_MOST 64

struct gpu_claim {
    time_t made;
    uid_t uid;
    uint64_t type; /* hashed */
    int64_t gpus;
    struct charge charge; /* to its owner's seat */
    uint32_t job_id;      /* 0 until the job is found; there is none while the hook runs */
    uint32_t unseen_id;   /* where the search for it goes on */
};

struct gpu_claims {
    struct gpu_claim items[GPU_CLAIMS_MOST];
    size_t count;
    uint32_t next_job_id; /* exact at each scan */
};

/* How long the scheduler may take to get round to a new job. */
time_t gpu_claims_patience(void);

/* `job_id` is 0 for a submission. When there is no room, the oldest claim goes. */
void gpu_claims_add(struct gpu_claims *claims, uint32_t job_id, uid_t uid, struct slice card,
                    int64_t gpus, struct charge charge, time_t now);

/* Finds the claims' jobs, and forgets claims that are old or came to nothing. */
void gpu_claims_update(struct gpu_claims *claims, time_t now);

/* Forget the claims that a scan has taken over: of jobs that have started, and of a user's jobs. */
void gpu_claims_drop_started(struct gpu_claims *claims);
void gpu_claims_drop_found(struct gpu_claims *claims, uid_t uid);

/* The GPUs of a type that are claimed and not yet held. */
int64_t gpu_claims_on_type(const struct gpu_claims *claims, const char *type);

/* What the user's claims take of their limit. */
struct charge gpu_claims_of_user(const struct gpu_claims *claims, uid_t uid);

#endif
