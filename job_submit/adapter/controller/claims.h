/*
 * The GPUs that jobs have just been steered to. Until such a job starts, its cards still look free,
 * and without this a burst of jobs would all be sent to the same ones.
 */
#ifndef CONTROLLER_CLAIMS_H
#define CONTROLLER_CLAIMS_H

#include "job_submit/adapter/controller/seating.h"

#define CLAIMS_MOST 64

struct claim {
    time_t made;
    uid_t uid;
    uint64_t type; /* hashed */
    int64_t gpus;
    struct charge charge; /* to its owner's seat */
    uint32_t job_id;      /* 0 until the job is found; there is none while the hook runs */
    uint32_t unseen_id;   /* where the search for it goes on */
};

struct claims {
    struct claim items[CLAIMS_MOST];
    size_t count;
    uint32_t next_job_id; /* exact at each survey */
};

/* How long the scheduler may take to get round to a new job. */
time_t claims_patience(void);

/* For a job that has been given `job->card`. When there is no room, the oldest claim goes. */
void claims_add(struct claims *claims, const struct request *job, int64_t gpus, time_t now);

/* Finds the claims' jobs, and forgets claims that are old or came to nothing. */
void claims_update(struct claims *claims, time_t now);

bool claims_has_job(const struct claims *claims, uint32_t job_id);

/* The GPUs of a type that are claimed and not yet held. */
int64_t claims_on_type(const struct claims *claims, const char *type);

/* What is taken of a seat, by running jobs and by those about to start. */
struct charge claims_on_seat(const struct claims *claims, const struct seat *seat);

#endif
