/* Slurm sends --gpus-per-node and --gres=gpu alike. This tells which the user wrote. */
#ifndef JOB_SUBMIT_SCRIPT_GPU_OPTION_H
#define JOB_SUBMIT_SCRIPT_GPU_OPTION_H

#include "job_submit/model/request.h"

/* Whether the command line, or failing that a variable or an #SBATCH line, has --gpus-per-node. */
bool gpu_option_is_per_node(const struct request *job);

#endif
