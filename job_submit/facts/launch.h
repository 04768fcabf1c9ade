/* What srun or salloc was told to run. */
#ifndef FACTS_LAUNCH_H
#define FACTS_LAUNCH_H

#include "job_submit/facts/request.h"

/*
 * The program and its arguments: the end of the command line, which Slurm sends without its quotes.
 * Empty for a batch job, and for a salloc that opens a shell.
 */
struct slice launch_command(const struct request *job);

#endif
