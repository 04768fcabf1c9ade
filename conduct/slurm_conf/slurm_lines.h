/* What conduct needs in slurm.conf, merged with what the site has there. */
#ifndef CONDUCT_SLURM_CONF_SLURM_LINES_H
#define CONDUCT_SLURM_CONF_SLURM_LINES_H

#include "conduct/slurm_conf/slurm_file.h"
#include "job_submit/engine/rulebook.h"

/* In seconds: how long nodecheck may take, how long Slurm lets it, and the interval that suits. */
#define NODECHECK_SECONDS 15
#define HEALTH_CHECK_TIMEOUT 60
#define HEALTH_CHECK_INTERVAL 90

/* How many seats the rulebook needs: 0 unless gpu-limit counts with licences. */
int64_t slurm_lines_seats(const struct rulebook *rulebook);

/* Whether a value of JobSubmitPlugins, which may be NULL, loads the plugin. */
bool slurm_lines_has_plugin(const char *plugins);

/* Adds lines that are right at the end of that file, where they replace its own. */
void slurm_lines_write(const struct slurm_file *file, int64_t seats, struct text *lines);

#endif
