/* What the name of a GRES type says about the card's memory. */
#ifndef COMMON_SLURM_GPU_MODELS_H
#define COMMON_SLURM_GPU_MODELS_H

#include <stdint.h>

/*
 * In MiB. 0 if the model is unknown, or is sold in several sizes and the name does not say which.
 */
int64_t gpu_model_memory(const char *type);

#endif
