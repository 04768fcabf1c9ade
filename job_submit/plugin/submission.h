/* job_submit(): a new request, judged and rewritten. */
#ifndef JOB_SUBMIT_PLUGIN_SUBMISSION_H
#define JOB_SUBMIT_PLUGIN_SUBMISSION_H

#include "job_submit/plugin/plugin.h"

/* Gives Slurm's error code. A request that is refused is left untouched. */
int submission_judge(struct plugin *plugin, job_desc_msg_t *descriptor, char **message);

#endif
