/* The controller's record of a job, read into a plain request, and changed after one. */
#ifndef JOB_SUBMIT_PLUGIN_JOB_RECORD_H
#define JOB_SUBMIT_PLUGIN_JOB_RECORD_H

#include "job_submit/model/cluster.h"
#include "job_submit/model/seat.h"
#include "job_submit/plugin/slurmctld.h"

/*
 * The job as its owner would have it: without the card, the avoided nodes and the seat that we gave
 * it. It borrows the record's texts. Names and other components are left to the caller.
 */
struct request job_record_read(const job_record_t *job, const struct cluster *cluster, time_t now,
                               struct arena *arena);

/* Whether it is pending, and for nothing but its turn on the nodes. */
bool job_waits_for_nodes(const job_record_t *job);

/* Whether it runs, is suspended or is still dying. */
bool job_holds_resources(const job_record_t *job);

/* What it was really given. A share of a GPU counts as one on each node, or as none. */
int64_t job_gpus_held(const job_record_t *job, bool count_shares);

/* The begin time that it would have without us. */
time_t job_own_begin(const job_record_t *job);

/* How many jobs a pending record stands for: more than 1 only for an array. */
int64_t job_tasks_left(const job_record_t *job);

/* The next component of a heterogeneous job, or NULL. */
job_record_t *job_next_part(const job_record_t *job);

/*
 * Moves `next` past the jobs that have been made since it was the next id, and gives it. Slurm's
 * own get_next_job_id() looks at the disk. A long run of ids that no job kept stops this short.
 */
uint32_t job_id_catch_up(uint32_t *next);

/* The record that holds the licences: its own, or that of its heterogeneous job's first part. */
job_record_t *job_leader(job_record_t *job);

/* The functions below change a pending job, and need the job write lock. */

/* Gives it the request's card, barred nodes and max_nodes. It reads the old card from the notes. */
void job_record_place(job_record_t *job, const struct request *request, struct arena *arena);

/* Makes the text its AdminComment, unless that ran out of memory, and frees it. */
void job_record_set_notes(job_record_t *job, struct text *notes);

/* Sets both the text and the list that the scheduler counts, or neither if Slurm rejects them. */
void job_record_set_licenses(job_record_t *job, const char *licenses);

/*
 * Sets what a job in any state pays in a seat, or with seat 0 nothing. Gives whether that is a
 * change. For one that has started, the seats must then be recounted.
 */
bool job_record_set_seat(job_record_t *job, int64_t seat, struct charge charge);

#endif
