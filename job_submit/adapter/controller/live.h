/* The controller's answers to struct live. */
#ifndef CONTROLLER_LIVE_H
#define CONTROLLER_LIVE_H

#include "job_submit/adapter/controller/hearing.h"

/* They are valid while the hearing is open. */
struct live live_facts(struct hearing *hearing);

#endif
