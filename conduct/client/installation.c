#include "conduct/client/installation.h"

#include "config.h"

const struct installation installation = {
    .prefix = SLURM_PREFIX,
};
