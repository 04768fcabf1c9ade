/* The controller's answers to struct live. */
#ifndef JOB_SUBMIT_PLUGIN_LIVE_CONTROLLER_H
#define JOB_SUBMIT_PLUGIN_LIVE_CONTROLLER_H

#include "job_submit/plugin/job_context.h"

/* They are valid while the job context is open. */
struct live live_controller(struct job_context *context);

#endif
