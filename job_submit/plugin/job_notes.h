/* The notes in a job's AdminComment from which the queue works. They outlive a restart. */
#ifndef JOB_SUBMIT_PLUGIN_JOB_NOTES_H
#define JOB_SUBMIT_PLUGIN_JOB_NOTES_H

#include "job_submit/model/seat.h"
#include "job_submit/plugin/slurmctld.h"

enum job_note {
    NOTE_OWN_BEGIN, /* its begin time is ours for now, and this was its own */
    NOTE_TOO_LARGE, /* it no longer fits its owner's limit, and this was its priority */
    NOTE_ANY_SIZE,  /* an admin has let it be as large as it is */
    NOTE_UNCOUNTED, /* an admin has set its licences, so the queue leaves it alone */
};

/* Its start is NULL if the job has no such note. */
struct slice job_note(const job_record_t *job, enum job_note note);

/* Changes an AdminComment that Slurm owns. A NULL value takes the note off. */
void job_note_set(char **admin_comment, enum job_note note, const char *value);

/* What that many GPUs cost under the gpu_quota and gpu_ceiling that the rules last gave the job. */
struct charge job_noted_charge(const job_record_t *job, int64_t gpus);

/* Whether the queue looks after it. Not if it is from before the plugin. */
bool job_is_tracked(const job_record_t *job);

#endif
