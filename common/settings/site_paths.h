/* Where this machine keeps slurm.conf and conduct.conf. */
#ifndef COMMON_SETTINGS_SITE_PATHS_H
#define COMMON_SETTINGS_SITE_PATHS_H

/* As Slurm's commands find it: SLURM_CONF, else the built-in path, else slurmd's cached copy. */
const char *site_slurm_conf(void);

/* In both, `path` has PATH_MAX bytes. */
void site_conduct_conf_beside(const char *slurm_conf, char *path);

/* That of the commands: CONDUCT_CONF, else the one beside site_slurm_conf(). It may not exist. */
void site_conduct_conf(char *path);

#endif
