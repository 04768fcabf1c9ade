/* The parsers of /proc, /sys, Gres, thresholds, slurmd's log and commands stay inside any text. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/base/trusted_path.h"
#include "nodecheck/kernel/mounts.h"
#include "nodecheck/kernel/procfs.h"
#include "nodecheck/settings/threshold.h"
#include "nodecheck/slurm/controller.h"
#include "nodecheck/slurm/slurmd_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct thread_stat stat;
    struct thread_status status;
    struct threshold threshold;

    if (!text)
        return 0;

    struct mounts *mounts = mounts_parse(text);

    assert(!mounts || mounts_holding(mounts, "/home/a")->point);
    mounts_destroy(mounts);
    if (procfs_parse_stat(text, &stat))
        assert(stat.cpu_ms >= 0 && stat.started_ms >= 0);
    if (procfs_parse_status(text, &status))
        assert(status.uid >= 0 && status.switches >= 0);
    if (threshold_parse_space(text, &threshold, NULL) == 0 ||
        threshold_parse_inodes(text, &threshold, NULL) == 0)
        assert(threshold.value >= 0);
    assert(controller_count_gpus(text) >= 0);
    assert(string_count_ranges(text) >= 0);
    slurmd_log_read_line(text, &(struct slurmd_log_scan){0});
    /* Without a slash it looks only at the names in this folder and on the PATH, and runs none. */
    if (!strchr(text, '/'))
        trusted_path_check_command(text, 0, NULL);
    free(text);
    return 0;
}
