/* hosts.jsonl: one line for each job or local run, about the machine that it ran on. */
#ifndef SWEEP_PLAN_HOST_RECORD_H
#define SWEEP_PLAN_HOST_RECORD_H

#include <json.h>

#include "sweep/plan/sweep_plan.h"

/* The job's id, and its first node's name. Without a job: nothing, and the host's name. */
const char *host_job(const struct plan *plan);
const char *host_node(const struct plan *plan);

int host_record_append(const struct plan *plan, struct problem *problem);

/* The records as an array, which is empty if there are none. The caller puts it. */
json_object *host_record_read(const struct plan *plan);

/* One value of a record as a string, which is empty if there is none. */
const char *host_record_value(json_object *record, const char *key);

#endif
