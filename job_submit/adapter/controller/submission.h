/* job_submit(): a new request, judged and rewritten. */
#ifndef CONTROLLER_SUBMISSION_H
#define CONTROLLER_SUBMISSION_H

#include "job_submit/adapter/controller/plugin.h"

/* Gives Slurm's error code. A request that is refused is left untouched. */
int submission_judge(struct plugin *plugin, job_desc_msg_t *descriptor, char **message);

#endif
