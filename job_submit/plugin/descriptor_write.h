/* A rewritten request, written back into Slurm's descriptor. */
#ifndef JOB_SUBMIT_PLUGIN_DESCRIPTOR_WRITE_H
#define JOB_SUBMIT_PLUGIN_DESCRIPTOR_WRITE_H

#include "job_submit/model/request.h"
#include "job_submit/plugin/slurmctld.h"

/*
 * Writes the fields in which `job` differs from `asked`, but for those that the queue shares: the
 * licences, begin time and AdminComment. It frees texts that both may borrow.
 */
void descriptor_write(job_desc_msg_t *descriptor, const struct request *asked,
                      const struct request *job);

/* Folds `card` and `avoided` into the fields that Slurm has for them. */
void request_fold_steering(struct request *job, int64_t gpus, struct arena *arena);

#endif
