/* The people who have GPU jobs, and what each has taken of their limit, as of the last scan. */
#ifndef JOB_SUBMIT_PLUGIN_OWNERS_H
#define JOB_SUBMIT_PLUGIN_OWNERS_H

#include "common/id_table.h"
#include "job_submit/model/seat.h"
#include "job_submit/plugin/slurmctld.h"

#define OWNER_JOBS 32

struct charged_jobs {
    struct {
        uint32_t id;
        struct charge charge;
    } items[OWNER_JOBS];
    size_t count;
    struct charge others; /* of those that there is no room or no id for */
};

struct owner {
    int64_t key;  /* the uid plus 1 */
    int64_t seat; /* 0 for none */

    /*
     * Licences do not guard the limit: there is no seat, or a heterogeneous job is due, whose
     * licences Slurm tests when it plans the job and not when it starts it. Only as many jobs are
     * then open as fit together.
     */
    bool is_unguarded;

    struct charged_jobs holding; /* running, suspended or still dying */
    struct charged_jobs ahead;   /* waiting, and to start before any job that comes now */

    uint64_t scan;        /* the last that saw a job of theirs */
    bool is_waiting;      /* it saw one that waits */
    uint64_t fingerprint; /* of their jobs then */
    uint64_t ordered;     /* of all that their waiting jobs were last put in order by */
};

/* NULL if the user has none. */
struct owner *owner_find(const struct id_table *owners, uid_t uid);

/* Adds one if need be, which moves the others. NULL for want of memory. */
struct owner *owner_get(struct id_table *owners, uid_t uid);

void charged_jobs_add(struct charged_jobs *jobs, uint32_t id, struct charge charge);

/* Leaves out those that have ended since they were added. */
struct charge charged_jobs_sum(const struct charged_jobs *jobs);

#endif
