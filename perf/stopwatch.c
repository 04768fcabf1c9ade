/*
 * Times another plugin from outside: JobSubmitPlugins=stopwatch,conduct,stopwatch. The reading
 * goes back to the submitter. A refusal never reaches the second call, so time accepted jobs only.
 */
#include "perf/stopwatch.h"

#include <inttypes.h>

#include "perf/plugin_symbols.h"

EXPORTED const char plugin_name[] = "Stopwatch job submit plugin";
EXPORTED const char plugin_type[] = "job_submit/stopwatch";
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static _Thread_local int64_t started;

EXPORTED int job_submit(job_desc_msg_t *descriptor, uint32_t submit_uid, char **message)
{
    (void)descriptor;
    (void)submit_uid;
    if (!started) {
        started = nanoseconds();
        return SLURM_SUCCESS;
    }
    slurm_xstrfmtcat(message, STOPWATCH_LABEL "%" PRId64, nanoseconds() - started);
    started = 0;
    return SLURM_SUCCESS;
}

EXPORTED int job_modify(void)
{
    return SLURM_SUCCESS;
}
