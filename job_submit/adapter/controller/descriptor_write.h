/* A rewritten request, written back into Slurm's descriptor. */
#ifndef CONTROLLER_DESCRIPTOR_WRITE_H
#define CONTROLLER_DESCRIPTOR_WRITE_H

#include "job_submit/adapter/controller/slurmctld.h"
#include "job_submit/facts/request.h"

/* Writes the fields in which `job` differs from `asked`. It frees texts that both may borrow. */
void descriptor_write(job_desc_msg_t *descriptor, const struct request *asked,
                      const struct request *job);

/* Folds `card` and `avoided` into the fields that Slurm has for them. */
void request_fold_steering(struct request *job, int64_t gpus, struct arena *arena);

#endif
