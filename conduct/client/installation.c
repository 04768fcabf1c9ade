#include "conduct/client/installation.h"

#include "config.h"

const struct installation installation = {
    .slurm_conf = SLURM_SYSCONFDIR "/slurm.conf",
    .prefix = SLURM_PREFIX,
};
