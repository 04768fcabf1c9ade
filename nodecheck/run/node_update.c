#include "nodecheck/run/node_update.h"

#include <inttypes.h>

#include "common/units.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/slurm/slurmd_log.h"

/* slurmd tells of a failed prolog at once, but of an epilog only when the job has completed. */
#define PROLOG_TOLD_WITHIN_MS SECOND_MS
#define EPILOG_TOLD_WITHIN_MS (2 * MINUTE * SECOND_MS)

/* Past the end of any file, which then counts as cut short until it is proved whole. */
#define OFFSET_AFTER_GAP (INT64_MAX / 2)

/* The controller dates things in whole seconds, by its own clock. */
#define CLOCKS_DIFFER_MS (2 * SECOND_MS)

/* A drained node gets no new jobs, so none has run since a boot that came later. */
static bool had_no_job_since(const struct node_record *node, int64_t since_ms)
{
    return !node->has_jobs && (node->last_busy * SECOND_MS + CLOCKS_DIFFER_MS <= since_ms ||
                               boot_clock_date() - boot_clock_now() > since_ms);
}

static void describe_failure(const struct node_update *update, const struct slurmd_log_scan *scan,
                             struct reason *handover)
{
    char job[32] = "";

    if (scan->job)
        FIXED_PRINTF(job, " in job %" PRId64, scan->job);
    FIXED_PRINTF(handover->text, "%s%s, while drained for %s", scan->failure, job,
                 update->node->reason.text);
}

struct epilog_watch node_update_start_watch(const struct node_record *node, int64_t seen_ms)
{
    struct epilog_watch watch = {.verified_ms = boot_clock_date() - (boot_clock_now() - seen_ms)};

    if (node->has_jobs)
        watch.look_back_ms = node->completing ? EPILOG_TOLD_WITHIN_MS : PROLOG_TOLD_WITHIN_MS;
    return watch;
}

/* Sets the handover if there is to be one, and moves the watch on if all is well. */
static void verify(const struct node_update *update, const struct slurmd_settings *slurmd,
                   struct node_update_result *result)
{
    const struct node_record *node = update->node;
    const int64_t now_ms = boot_clock_date();
    struct epilog_watch *watch = &result->watch;

    /* Slurm's "Kill task failed" may have overwritten an "Epilog error" that no run saw. */
    if (!watch->verified_ms)
        *watch = (struct epilog_watch){
            node->reason_time * SECOND_MS,
            reason_is_kill_task(&node->reason) ? EPILOG_TOLD_WITHIN_MS : 0, 0};

    struct slurmd_log_scan scan = {.since_ms = watch->verified_ms, .offset = watch->log_offset};
    struct slurmd_log_scan earlier = {.since_ms = watch->verified_ms - watch->look_back_ms};

    slurmd_log_scan(slurmd->log_file, &scan);
    if (watch->look_back_ms)
        slurmd_log_scan(slurmd->log_file, &earlier);
    if (scan.failure || earlier.failure) {
        describe_failure(update, scan.failure ? &scan : &earlier, &result->handover);
    } else if (scan.is_whole || !slurmd->has_prolog_or_epilog ||
               had_no_job_since(node, watch->verified_ms)) {
        /* A line that was being written has an earlier time, and lies after the offset. */
        if (now_ms - SECOND_MS > watch->verified_ms)
            watch->verified_ms = now_ms - SECOND_MS;
        *watch = (struct epilog_watch){watch->verified_ms, 0, scan.offset};
    } else if (update->action == ACTION_UNDRAIN) {
        FIXED_PRINTF(
            result->handover.text, "Prolog or epilog not verified (SlurmdLogFile %s), after %s",
            *slurmd->log_file ? "was unreadable or rotated" : "is not in use", node->reason.text);
    } else {
        watch->log_offset = OFFSET_AFTER_GAP;
    }
}

int node_update_send(const void *input, void *output, struct problem *problem)
{
    const struct node_update *update = input;
    const struct controller *controller = update->controller;
    struct node_update_result *result = output;
    struct slurmd_settings slurmd;
    struct node_record now;

    result->watch = update->watch;
    if (controller_connect(controller, problem) < 0)
        return -1;
    if (update->is_our_drain) {
        if (controller_read_slurmd_settings(controller, update->node, &slurmd, problem) < 0)
            return -1;
        verify(update, &slurmd, result);
    }
    if (update->dry_run)
        return 0;
    if (*result->handover.text)
        return controller_act(controller, update->node, ACTION_DRAIN, &result->handover, problem);
    if (update->action != ACTION_NONE &&
        controller_act(controller, update->node, update->action, update->reason, problem) < 0)
        return -1;
    if (update->action != ACTION_UNDRAIN || !update->is_our_drain)
        return 0;

    /* From here on Slurm drains the node itself. One may have failed since the look above. */
    struct slurmd_log_scan scan = {.since_ms = result->watch.verified_ms,
                                   .offset = result->watch.log_offset};

    slurmd_log_scan(slurmd.log_file, &scan);
    if (!scan.failure)
        return 0;
    describe_failure(update, &scan, &result->handover);
    if (controller_read(controller, &now, problem) < 0)
        return -1;
    return controller_act(controller, &now, ACTION_DRAIN, &result->handover, problem);
}
