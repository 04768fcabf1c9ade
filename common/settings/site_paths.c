#include "common/settings/site_paths.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BUILT_IN_CONF SLURM_SYSCONFDIR "/slurm.conf"
#define CONFIGLESS_CONF "/run/slurm/conf/slurm.conf"

const char *site_slurm_conf(void)
{
    const char *chosen = getenv("SLURM_CONF");

    if (chosen && *chosen)
        return chosen;
    if (access(BUILT_IN_CONF, F_OK) != 0 && access(CONFIGLESS_CONF, F_OK) == 0)
        return CONFIGLESS_CONF;
    return BUILT_IN_CONF;
}

void site_conduct_conf_beside(const char *slurm_conf, char *path)
{
    const char *slash = strrchr(slurm_conf, '/');

    (void)snprintf(path, PATH_MAX, "%.*sconduct.conf", slash ? (int)(slash + 1 - slurm_conf) : 0,
                   slurm_conf);
}

void site_conduct_conf(char *path)
{
    const char *chosen = getenv("CONDUCT_CONF");
    const char *slurm_conf = site_slurm_conf();

    if (chosen && *chosen) {
        (void)snprintf(path, PATH_MAX, "%s", chosen);
        return;
    }
    site_conduct_conf_beside(slurm_conf, path);
    /* The controller of a configless site sends no conduct.conf along with slurm.conf. */
    if (access(path, F_OK) != 0 &&
        (strcmp(slurm_conf, CONFIGLESS_CONF) == 0 || strstr(slurm_conf, "/conf-cache/")))
        site_conduct_conf_beside(BUILT_IN_CONF, path);
}
