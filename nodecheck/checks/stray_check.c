/* Users' work outside Slurm. It is no fault of the node, so it never does more than warn. */
#include <inttypes.h>

#include "common/units.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/checks/node_check.h"

/* Shares of a core, over a stretch long enough to tell. The gap keeps a finding from flapping. */
#define BUSY_SHARE 0.5
#define STILL_BUSY_SHARE 0.05
#define STRETCH_LEAST_MS (10 * SECOND_MS)

static bool is_ignored(const char *list, const char *name)
{
    while (*(list += strspn(list, ", \t"))) {
        size_t length = strcspn(list, ", \t");
        size_t kept = length < PROCESS_NAME_MOST ? length : PROCESS_NAME_MOST;

        if (kept == strnlen(name, PROCESS_NAME_MOST) && strncmp(list, name, kept) == 0)
            return true;
        list += length;
    }
    return false;
}

/* Finds out whether it is busy: since the last sighting, or else over its whole life. */
static void measure(const struct inspection *inspection, const struct task *task,
                    struct sighting *sighting)
{
    const struct sighting *before = sightings_find(&inspection->state->outsiders, task);
    const int64_t stretch_ms = before ? inspection->now_ms - before->since_ms : task->age_ms;
    const int64_t cpu_ms = task->progress - (before ? before->progress : 0);
    const double least_share = before && before->busy ? STILL_BUSY_SHARE : BUSY_SHARE;

    if (before && stretch_ms < STRETCH_LEAST_MS)
        *sighting = *before;
    else
        sighting->busy = (double)cpu_ms >= least_share * (double)stretch_ms;
    /* On a crowded node, even the busiest process gets only a small share. */
    sighting->busy |= task->running;
}

static void report(struct inspection *inspection, const struct task *task, bool on_gpu)
{
    const struct culprit culprit = inspection_culprit(inspection, task);
    char cause[CAUSE_MAX];
    char deed[96] = "holds a GPU outside any Slurm job";

    FIELD_SET(cause, "pid %" PRId64 " outside Slurm", task->pid);
    if (!on_gpu)
        FIELD_SET(deed, "is busy outside any Slurm job, after %s of CPU time",
                  units_duration_label(task->progress / SECOND_MS).text);
    findings_add(inspection->findings, check_name(CHECK_STRAY), VERDICT_WARN, cause, "%s %s",
                 culprit_label(&culprit).text, deed)
        ->culprit = culprit;
}

static void judge(struct inspection *inspection, const void *started)
{
    const struct census *census = inspection_census(inspection, CHECK_STRAY);
    const struct config *config = inspection->config;
    struct sightings seen = {0};
    size_t count = 0;

    (void)started;
    if (!census)
        return;
    for (size_t i = 0; i < census->outsiders.count; i++) {
        const struct task *task = &census->outsiders.items[i];
        struct sighting *sighting = sightings_add(&seen, task, inspection->now_ms);

        measure(inspection, task, sighting);

        bool on_gpu = task->holds_gpu && task->age_ms >= config->stray.gpu_ms;
        bool is_hot = sighting->busy && task->progress >= config->stray.cpu_ms;

        if ((on_gpu || is_hot) && !is_ignored(config->stray.ignore, task->name) &&
            count++ < CULPRITS_MOST)
            report(inspection, task, on_gpu);
    }
    inspection->state->outsiders = seen;
    if (count == 0)
        findings_add(inspection->findings, check_name(CHECK_STRAY), VERDICT_OK, "",
                     "no user works outside Slurm");
    else if (count > CULPRITS_MOST)
        findings_add(inspection->findings, check_name(CHECK_STRAY), VERDICT_WARN,
                     "many processes outside Slurm", "%zu processes work outside Slurm", count);
}

const struct check STRAY_CHECK = {inspection_start_census, judge};
