/*
 * Who sits in which seat (see job_submit/model/seat.h). The jobs' own licences are the record of
 * that, so there is no file to lose: each survey reads it from them again.
 */
#ifndef JOB_SUBMIT_PLUGIN_SEAT_TABLE_H
#define JOB_SUBMIT_PLUGIN_SEAT_TABLE_H

#include "job_submit/model/seat.h"
#include "job_submit/plugin/slurmctld.h"

struct seat {
    time_t needed; /* when it was last lent, or seen in a job; 0 if it never was */
    uid_t uid;
    struct charge held; /* by its jobs, at the survey */
};

struct seating {
    struct seat *seats; /* seat N is at N - 1 */
    int64_t count;
    time_t surveyed; /* a seat that was not needed then has no job */
};

/* Follows the Licenses in slurm.conf. */
void seating_resize(struct seating *seating, const char *licenses);

/* A survey: begin, then add every job. */
void seating_begin(struct seating *seating, time_t now);
void seating_add(struct seating *seating, const job_record_t *job);

/*
 * Slurm's count of a licence can go wrong for good. A reconfigure or a restart leaves out the jobs
 * that are still dying, which then give back what they were not counted for. These two compare its
 * counts with the survey just taken, and set them by it, which needs the job write lock.
 */
bool seating_is_miscounted(const struct seating *seating);
void seating_recount(const struct seating *seating);

/* The number of the user's seat, lending one if need be. 0 if there is none to lend. */
int64_t seating_lend(struct seating *seating, uid_t uid, time_t now);

void seating_free(struct seating *seating);

#endif
