/* The driver answers, and has as many GPUs as Slurm hands out. */
#include <inttypes.h>

#include "nodecheck/checks/node_check.h"
#include "nodecheck/kernel/nvidia_proc.h"

static int probe(const void *proc_root, void *driver, struct problem *problem)
{
    return nvidia_proc_read(proc_root, driver, problem);
}

static const void *start(struct check_context *context)
{
    return workers_add(context->workers, IN_SHARED_PROCESS, "the GPU probe", probe,
                       context->config->proc_root, sizeof(struct nvidia_proc));
}

static void report_silence(struct node_findings *findings, const struct worker *worker)
{
    const struct nvidia_proc *driver = worker->result;
    const char *gpu = driver ? driver->asking : "";

    /* A probe that never got as far as the driver says nothing about it. */
    if (driver && !driver->has_driver)
        findings_add(findings, check_name(CHECK_GPU), VERDICT_UNKNOWN, CAUSE_CANNOT_TELL, "%s",
                     worker->problem.text);
    else
        findings_add(findings, check_name(CHECK_GPU), VERDICT_DRAIN,
                     "NVIDIA driver does not answer", "%s%s%s", worker->problem.text,
                     *gpu ? "; it was asking for GPU " : "", gpu)
            ->needs_reboot = true;
}

static void compare(const struct check_context *context, const struct nvidia_proc *driver)
{
    const bool is_set = context->config->gpus_expected >= 0;
    const int64_t expected =
        is_set ? context->config->gpus_expected : context->state->gpus_expected;
    const char *check = check_name(CHECK_GPU);
    struct node_findings *findings = context->findings;

    if (!driver->has_driver && expected == 0)
        findings_add(findings, check, VERDICT_OK, "", "no NVIDIA driver, and no GPU is expected");
    else if (driver->gpus >= expected)
        findings_add(findings, check, VERDICT_OK, "",
                     "the driver answers; GPUs: %" PRId64 " found, %" PRId64 " expected",
                     driver->gpus, expected);
    else if (driver->has_driver)
        findings_add(findings, check, VERDICT_DRAIN, "GPUs missing",
                     "the driver has %" PRId64 " of the %" PRId64 " GPUs that %s expects",
                     driver->gpus, expected, is_set ? "nodecheck.conf" : "Slurm");
    else if (driver->has_cards || is_set)
        findings_add(findings, check, VERDICT_DRAIN, "NVIDIA driver not loaded",
                     "the NVIDIA driver is not loaded; GPUs expected: %" PRId64, expected);
    else
        findings_add(findings, check, VERDICT_WARN, "no NVIDIA hardware",
                     "Slurm expects GPUs (%" PRId64 "), but there is no NVIDIA driver or card; "
                     "for another vendor's GPUs, set mode = off in [gpu]",
                     expected);
}

static void judge(struct check_context *context, const void *started)
{
    const struct worker *worker = started;

    if (context->owner != OWNER_UNKNOWN)
        context->state->gpus_expected = context->node.gpus;
    if (worker->state == WORKER_DONE)
        compare(context, worker->result);
    else if (worker->state == WORKER_SILENT)
        report_silence(context->findings, worker);
    else
        check_report_unknown(context, CHECK_GPU, worker);
}

const struct node_check GPU_CHECK = {start, judge};
