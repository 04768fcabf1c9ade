/* One health run. Whatever hangs, it returns within RUN_MOST_MS and its scripts' overtime. */
#ifndef NODECHECK_RUN_HEALTH_RUN_H
#define NODECHECK_RUN_HEALTH_RUN_H

#include "nodecheck/output/node_report.h"
#include "nodecheck/settings/node_config.h"

#define RUN_MOST_MS 14600

/* Fills `report`, whose dry_run the caller has set. For a worker with its own process. */
void health_run(struct node_config *config, struct node_report *report);

#endif
