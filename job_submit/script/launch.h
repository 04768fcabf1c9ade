/* What srun or salloc was told to run. */
#ifndef JOB_SUBMIT_SCRIPT_LAUNCH_H
#define JOB_SUBMIT_SCRIPT_LAUNCH_H

#include "job_submit/model/request.h"

/*
 * The program and its arguments: the end of the command line, which Slurm sends without its quotes.
 * Empty for a batch job, and for a salloc that opens a shell.
 */
struct slice launch_command(const struct request *job);

#endif
