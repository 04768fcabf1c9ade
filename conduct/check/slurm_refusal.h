/*
 * What Slurm itself would make of a job that the rules accept. It speaks only of
 * what does not exist, and of what no node could hold however idle the cluster was.
 */
#ifndef CONDUCT_CHECK_SLURM_REFUSAL_H
#define CONDUCT_CHECK_SLURM_REFUSAL_H

#include "conduct/client/cluster_query.h"
#include "job_submit/engine/verdict.h"

/*
 * Adds at most one finding of RULE_OF_SLURM, whose `fix` names what exists: a refusal, which the
 * verdict then is too, or a warning where Slurm might let the job in. A failure sets
 * the verdict's `arena.failed`.
 */
void slurm_refusal_add(struct verdict *verdict, const struct cluster *cluster,
                       const struct admission *admission);

#endif
