/*
 * Who sits in which seat (see job_submit/model/seat.h). The jobs' own licences are the record of
 * that, so there is no file to lose: each scan reads it from them again.
 */
#ifndef JOB_SUBMIT_PLUGIN_SEAT_TABLE_H
#define JOB_SUBMIT_PLUGIN_SEAT_TABLE_H

#include "job_submit/model/seat.h"
#include "job_submit/plugin/slurmctld.h"

struct seat {
    time_t needed; /* when it was last lent, or seen in a job; 0 if it never was */
    uid_t uid;
    struct charge held; /* by its jobs, at the scan */
};

struct seat_table {
    struct seat *seats; /* seat N is at N - 1 */
    int64_t count;
    time_t scanned; /* a seat that was not needed then has no job */
};

/* Follows the Licenses in slurm.conf. */
void seat_table_resize(struct seat_table *table, const char *licenses);

/* A scan: begin, then add every job. */
void seat_table_begin(struct seat_table *table, time_t now);
void seat_table_add(struct seat_table *table, const job_record_t *job);

/*
 * Slurm's count of a licence can go wrong for good. A reconfigure or a restart leaves out the jobs
 * that are still dying, which then give back what they were not counted for. These two compare its
 * counts with the scan just taken, and set them by it, which needs the job write lock.
 */
bool seat_table_is_miscounted(const struct seat_table *table);
void seat_table_recount(const struct seat_table *table);

/* The number of the user's seat, lending one if need be. 0 if there is none to lend. */
int64_t seat_table_lend(struct seat_table *table, uid_t uid, time_t now);

void seat_table_free(struct seat_table *table);

#endif
