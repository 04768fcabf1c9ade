/* The driver answers, and has as many GPUs as Slurm hands out. */
#include <inttypes.h>

#include "nodecheck/checks/node_check.h"
#include "nodecheck/kernel/nvidia_proc.h"

static int probe(const void *proc_root, void *survey, struct problem *problem)
{
    return nvidia_survey(proc_root, survey, problem);
}

static const void *start(struct inspection *inspection)
{
    return crew_start(inspection->crew, "the GPU probe", probe, inspection->config->proc_root,
                      sizeof(struct nvidia_survey));
}

static void report_silence(struct findings *findings, const struct worker *worker)
{
    const struct nvidia_survey *survey = worker->result;
    const char *gpu = survey ? survey->asking : "";

    /* A probe that never got as far as the driver says nothing about it. */
    if (survey && !survey->has_driver)
        findings_add(findings, check_name(CHECK_GPU), VERDICT_UNKNOWN, CAUSE_CANNOT_TELL, "%s",
                     worker->problem.text);
    else
        findings_add(findings, check_name(CHECK_GPU), VERDICT_DRAIN,
                     "NVIDIA driver does not answer", "%s%s%s", worker->problem.text,
                     *gpu ? "; it was asking for GPU " : "", gpu)
            ->needs_reboot = true;
}

static void compare(const struct inspection *inspection, const struct nvidia_survey *survey)
{
    const bool is_set = inspection->config->gpus_expected >= 0;
    const int64_t expected =
        is_set ? inspection->config->gpus_expected : inspection->state->gpus_expected;
    const char *check = check_name(CHECK_GPU);
    struct findings *findings = inspection->findings;

    if (!survey->has_driver && expected == 0)
        findings_add(findings, check, VERDICT_OK, "", "no NVIDIA driver, and no GPU is expected");
    else if (survey->gpus >= expected)
        findings_add(findings, check, VERDICT_OK, "",
                     "the driver answers; GPUs: %" PRId64 " found, %" PRId64 " expected",
                     survey->gpus, expected);
    else if (survey->has_driver)
        findings_add(findings, check, VERDICT_DRAIN, "GPUs missing",
                     "the driver has %" PRId64 " of the %" PRId64 " GPUs that %s expects",
                     survey->gpus, expected, is_set ? "nodecheck.conf" : "Slurm");
    else if (survey->has_cards || is_set)
        findings_add(findings, check, VERDICT_DRAIN, "NVIDIA driver not loaded",
                     "the NVIDIA driver is not loaded; GPUs expected: %" PRId64, expected);
    else
        findings_add(findings, check, VERDICT_WARN, "no NVIDIA hardware",
                     "Slurm expects GPUs (%" PRId64 "), but there is no NVIDIA driver or card; "
                     "for another vendor's GPUs, set mode = off in [gpu]",
                     expected);
}

static void judge(struct inspection *inspection, const void *started)
{
    const struct worker *worker = started;

    if (inspection->standing != STANDING_UNKNOWN)
        inspection->state->gpus_expected = inspection->node.gpus;
    if (worker->state == WORKER_DONE)
        compare(inspection, worker->result);
    else if (worker->state == WORKER_SILENT)
        report_silence(inspection->findings, worker);
    else
        inspection_give_up(inspection, CHECK_GPU, worker);
}

const struct check GPU_CHECK = {start, judge};
