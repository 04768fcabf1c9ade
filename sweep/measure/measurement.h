/* The time and resources that one run takes, measured by the parent of each of its processes. */
#ifndef SWEEP_MEASURE_MEASUREMENT_H
#define SWEEP_MEASURE_MEASUREMENT_H

#include <stdbool.h>

#include "common/text.h"
#include "sweep/base/program.h"
#include "sweep/base/sample_columns.h"

struct measurement {
    int tasks;
    int status;                /* as waitpid() gives it, of the first task that failed */
    bool unjoined;             /* no task spoke to the MPI launcher */
    double usage[USAGE_COUNT]; /* NAN where absent */
};

/* Runs one task with its stdout and stderr in `output`. One that cannot start exits with 127. */
struct measurement measurement_take(char *const *argv, int output, enum program_group group);

/* The line by which a task's measurement comes back through the launcher's stderr. */
void measurement_format(const struct measurement *measurement, struct text *line);

/*
 * Joins the measurements among the lines of `said`, and adds the other lines to `rest`. The time
 * and the memory are those of the task that took most, and all else is summed.
 */
struct measurement measurement_collect(const char *said, struct text *rest);

#endif
