/*
 * Lets the scheduler start a pending GPU job, or keeps it from that. A heterogeneous job is named
 * by its first component. All that changes a job needs the job write lock.
 *
 * An open job asks for its true price in its owner's seat. A closed job asks for the whole seat,
 * and has an empty list of reservations to run in, which leaves it out of the queue that the
 * schedulers build: it costs other people nothing, and still gains age. Slurm does not save that
 * list, so a controller without the plugin runs every job. Where licences cannot keep a closed job
 * from starting, a begin time a little ahead does, which runs out unless it is renewed.
 */
#ifndef JOB_SUBMIT_PLUGIN_JOB_GATE_H
#define JOB_SUBMIT_PLUGIN_JOB_GATE_H

#include "job_submit/plugin/owners.h"

/* The whole seat in each licence that the job pays in. Nothing if it is not counted. */
struct charge gate_whole_charge(const job_record_t *job);

/* Both give whether the job has changed. A job that is not counted is open at no charge. */
bool gate_open(job_record_t *job, int64_t seat, struct charge price);
bool gate_close(job_record_t *job, const struct owner *owner, time_t now);

/* For a job that is being submitted, and has its notes. */
void gate_delay_submission(job_desc_msg_t *descriptor, time_t now);

/* Takes off all but the licences, from this record alone. */
bool gate_remove(job_record_t *job);

#endif
