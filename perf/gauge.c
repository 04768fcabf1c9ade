/* Refuses any job called "gauge", and tells it how many bytes slurmctld has allocated. */
#include <malloc.h>
#include <string.h>

#include "perf/plugin_symbols.h"

EXPORTED const char plugin_name[] = "Heap gauge job submit plugin";
EXPORTED const char plugin_type[] = "job_submit/gauge";
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

EXPORTED int job_submit(job_desc_msg_t *descriptor, uint32_t submit_uid, char **message)
{
    (void)submit_uid;
    if (!descriptor->name || strcmp(descriptor->name, "gauge") != 0)
        return SLURM_SUCCESS;

    const struct mallinfo2 heap = mallinfo2();
    slurm_xstrfmtcat(message, "heap=%zu", heap.uordblks + heap.hblkhd);
    return SLURM_ERROR;
}

EXPORTED int job_modify(void)
{
    return SLURM_SUCCESS;
}
