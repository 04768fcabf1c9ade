/* The cluster that a slurm.conf describes, as the controller would see it after a restart. */
#ifndef CONDUCT_SLURM_CONF_SLURM_CLUSTER_H
#define CONDUCT_SLURM_CONF_SLURM_CLUSTER_H

#include "conduct/slurm_conf/slurm_file.h"
#include "job_submit/model/cluster.h"

/* Of the partitions' limits it has none: they are for judging jobs, which takes a controller. */
struct cluster *slurm_cluster_create(const struct slurm_file *file, struct gpu_sizes sizes,
                                     struct problem *problem);

bool slurm_cluster_enforces_accounts(const struct slurm_file *file);

#endif
