/* job_modify(): a job judged as an edit would leave it. edit_recheck.h has what follows. */
#ifndef JOB_SUBMIT_PLUGIN_EDIT_H
#define JOB_SUBMIT_PLUGIN_EDIT_H

#include "job_submit/plugin/plugin.h"

/* Gives Slurm's error code. `message` may be NULL. */
int edit_judge(struct plugin *plugin, job_desc_msg_t *descriptor, job_record_t *job, uid_t editor,
               char **message);

#endif
