/* Slurm's job descriptor, read into a plain request. */
#ifndef ADAPTER_DESCRIPTOR_H
#define ADAPTER_DESCRIPTOR_H

#include <slurm/slurm.h>
#include <time.h>

#include "job_submit/facts/request.h"

/*
 * Lays what the descriptor gives over `request`: a blank one for a submission, the job as it is for
 * an edit. The request borrows the descriptor's texts. It needs nothing of a controller, so it
 * leaves names, the default partition, `reserved_nodes` and heterogeneous jobs to the caller.
 */
void descriptor_read(const job_desc_msg_t *descriptor, time_t now, struct request *request,
                     struct arena *arena);

#endif
