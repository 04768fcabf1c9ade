/*
 * What sbatch, srun or salloc would send to the controller. The real program reads the options,
 * the variables and the script, and a preloaded shim catches its request.
 *
 * Should the shim not load, still no job is sent: the program can open no network connection,
 * sbatch and srun also get --test-only, and salloc a slurm.conf with which it can sign nothing.
 */
#ifndef CONDUCT_CLIENT_REQUEST_CAPTURE_H
#define CONDUCT_CLIENT_REQUEST_CAPTURE_H

#include "job_submit/model/cluster.h"
#include "job_submit/model/request.h"

struct command_line {
    const char *const *words; /* the program's bare name first, NULL last */
    const char *const *env;   /* ends with NULL */
    const char *input;        /* NULL for our own stdin */

    /* With NULL, and for salloc, the program gets one of its own that has this cluster's GRES. */
    const char *slurm_conf;
    const struct cluster *cluster;
};

/* Starts as {0}. */
struct request_capture {
    struct request *components; /* more than one for a heterogeneous job */
    size_t count;
    const char *said; /* what the program printed for the user, also after a failure; or NULL */
    struct arena arena;
};

int request_capture_run(struct request_capture *capture, const struct command_line *line,
                        struct problem *problem);
void request_capture_free(struct request_capture *capture);

#endif
