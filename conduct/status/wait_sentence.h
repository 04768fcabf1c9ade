/* The plain words for why a job waits, and for what would start it sooner. */
#ifndef CONDUCT_STATUS_WAIT_SENTENCE_H
#define CONDUCT_STATUS_WAIT_SENTENCE_H

#include "conduct/status/lab_status.h"

enum wait_cause {
    CAUSE_HELD,
    CAUSE_DEPENDENCY,
    CAUSE_BEGIN_TIME,
    CAUSE_ARRAY_THROTTLE,
    CAUSE_OWN_LIMIT,
    CAUSE_SITE_LICENSES,
    CAUSE_MISSING_NODES,
    CAUSE_BUSY_CARDS,
    CAUSE_BUSY_NODES, /* enough cards are free, or it needs none */
    CAUSE_PRIORITY,
    CAUSE_NOT_YET_SEEN,
    CAUSE_SLURM, /* some other reason of Slurm's */
};

/* What is known of a wait beyond the job's own fields. */
struct wait_facts {
    enum wait_cause cause;
    time_t until;                  /* its begin time, or when its owner's limit has room; or 0 */
    const char *missing_nodes;     /* for that cause */
    const struct card *other_card; /* on which it would fit now, or NULL */
    int64_t gpus_within_limit;     /* with so many it would fit its owner's limit now; or 0 */
};

/* Sets `why` and `sooner`, in the status's arena. They say "you" to the caller. */
void wait_sentence_write(struct lab_status *status, struct status_job *job,
                         const struct wait_facts *facts);

#endif
