/* What the measuring plugins need of Slurm. Its public headers are enough for them. */
#ifndef PERF_PLUGIN_SYMBOLS_H
#define PERF_PLUGIN_SYMBOLS_H

#include <slurm/slurm.h>
#include <slurm/slurm_version.h>

#define EXPORTED __attribute__((visibility("default")))

/* slurmctld's, which appends to a string of its own. */
void slurm_xstrfmtcat(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
