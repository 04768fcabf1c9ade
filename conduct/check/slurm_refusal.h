/*
 * What Slurm itself would make of a job that the rules accept. It speaks only where it is sure: of
 * what does not exist, and of what no node could hold however idle the cluster was.
 */
#ifndef CONDUCT_CHECK_SLURM_REFUSAL_H
#define CONDUCT_CHECK_SLURM_REFUSAL_H

#include "conduct/client/cluster_query.h"
#include "job_submit/engine/verdict.h"

/*
 * Adds at most one finding of RULE_OF_SLURM, whose `fix` names what exists: a refusal, which the
 * verdict then is too, or a warning of a job that would be let in and never start. A failure sets
 * the verdict's `arena.failed`.
 */
void slurm_refusal_add(struct verdict *verdict, const struct cluster *cluster,
                       const struct admission *admission);

#endif
