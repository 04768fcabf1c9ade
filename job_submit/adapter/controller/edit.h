/* job_modify(): a job judged as an edit would leave it. settlement.h has what follows. */
#ifndef CONTROLLER_EDIT_H
#define CONTROLLER_EDIT_H

#include "job_submit/adapter/controller/plugin.h"

/* Gives Slurm's error code. `message` may be NULL. */
int edit_judge(struct plugin *plugin, job_desc_msg_t *descriptor, job_record_t *job, uid_t editor,
               char **message);

#endif
