/* The controller's answers to struct live. */
#ifndef JOB_SUBMIT_PLUGIN_LIVE_CONTROLLER_H
#define JOB_SUBMIT_PLUGIN_LIVE_CONTROLLER_H

#include "job_submit/plugin/job_context.h"

/* They are valid while the hearing is open. */
struct live live_facts(struct hearing *hearing);

#endif
