/*
 * Failures of a prolog or an epilog, in slurmd's log. The controller drops them for a node that is
 * drained already, so this is the only trace that they leave.
 */
#ifndef NODECHECK_SLURM_SLURMD_LOG_H
#define NODECHECK_SLURM_SLURMD_LOG_H

#include <stdbool.h>
#include <stdint.h>

struct slurmd_log_scan {
    int64_t since_ms; /* of the date. Earlier failures do not count */
    int64_t offset;   /* where the last scan ended, or 0 */

    bool is_whole;       /* the file has all that was logged since then */
    const char *failure; /* Slurm's own reason for the first, such as "Epilog error"; or NULL */
    int64_t job;         /* that it was for, if the log says */
};

/* Reads on from the offset, and moves it. A file that cannot be read is not whole. Can block. */
void slurmd_log_scan(const char *path, struct slurmd_log_scan *scan);

/* Takes in one line. Returns the time of a first line or of a failure, rounded up; else INT64_MAX.
 */
int64_t slurmd_log_read_line(const char *line, struct slurmd_log_scan *scan);

#endif
