/* One example, played through Slurm's own option parser and the engine. */
#ifndef COMMAND_REHEARSAL_H
#define COMMAND_REHEARSAL_H

#include "job_submit/command/example.h"

/* The caller gives the first four, and ends with rehearsal_free(). */
struct rehearsal {
    const struct example_file *file;
    const struct example *example;
    const char *policy_dir;
    const char *snapshot; /* NULL for the sample cluster */

    struct problem_list problems; /* none if it passed */
    struct text heard;            /* what the job's owner would have read */
};

void rehearsal_run(struct rehearsal *rehearsal);
void rehearsal_free(struct rehearsal *rehearsal);

#endif
