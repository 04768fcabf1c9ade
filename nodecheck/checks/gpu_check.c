/* The driver answers, has as many GPUs as Slurm hands out, and knows of no fault in them. */
#include <inttypes.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/checks/node_check.h"
#include "nodecheck/kernel/nvidia_proc.h"
#include "nodecheck/kernel/nvml_probe.h"

#define CAUSE_SILENT "NVIDIA driver does not answer"
#define CAUSE_NO_NVML "cannot use NVML"

static int probe(const void *proc_root, void *driver, struct problem *problem)
{
    return nvidia_proc_read(proc_root, driver, problem);
}

static int probe_nvml(const void *input, void *reading, struct problem *problem)
{
    const struct check_context *context = input;
    const struct nvml_request request = {context->config->nvml_library,
                                         context->config->publishes_gpu_use,
                                         context->state->gpu_history.date_ms};

    return nvml_probe(&request, reading, problem);
}

static bool names_own_library(const struct node_config *config)
{
    return *config->nvml_library && strcmp(config->nvml_library, USUAL_NVML_LIBRARY) != 0;
}

/* NVML would load a driver that is not loaded, so it is not asked then. */
static const void *start(struct check_context *context)
{
    const struct node_config *config = context->config;

    if (names_own_library(config) ||
        (*config->nvml_library && nvidia_proc_has_driver(config->proc_root)))
        context->nvml_worker = workers_add(context->workers, IN_OWN_PROCESS, "the NVML probe",
                                           probe_nvml, context, sizeof(struct nvml_reading));
    return workers_add(context->workers, IN_SHARED_PROCESS, "the GPU probe", probe,
                       config->proc_root, sizeof(struct nvidia_proc));
}

static void report_card(struct node_findings *findings, const struct nvml_card *card,
                        const char *fault, const char *details, bool needs_reboot)
{
    char cause[CAUSE_MAX];

    FIXED_PRINTF(cause, "GPU %u %s", card->number, fault);
    findings_add(findings, check_name(CHECK_GPU), VERDICT_DRAIN, cause, "%s: %s%s%s", cause,
                 details, *card->uuid ? "; it is " : "", card->uuid)
        ->needs_reboot = needs_reboot;
}

static void judge_card(struct node_findings *findings, const struct nvml_card *card)
{
    char errors[64];

    FIXED_PRINTF(errors, "%llu since the driver was loaded", card->uncorrected_errors);
    if (card->fault)
        report_card(findings, card, "is lost", nvml_fault_words(card->fault), true);
    if (card->uncorrected_errors > 0)
        report_card(findings, card, "has uncorrected ECC errors", errors, true);
    if (card->remapping_failed)
        report_card(findings, card, "failed to remap a row", "its memory cannot be repaired",
                    false);
    else if (card->repair_is_pending)
        report_card(findings, card, "needs a reset",
                    "remapping or retiring of faulty memory is pending", true);
}

static void report_nvml_silence(struct check_context *context, const struct nvidia_proc *driver)
{
    const struct worker *worker = context->nvml_worker;
    const struct nvml_reading *reading = worker->result;
    char gpu[48] = "";

    if (reading && reading->stage == NVML_ASKING && reading->count > 0)
        FIXED_PRINTF(gpu, "; it was asking for GPU %u", reading->cards[reading->count - 1].number);
    if (reading && reading->stage == NVML_NO_LIBRARY)
        check_report_unknown(context, CHECK_GPU, worker);
    /* Starting eight GPUs can take longer than we wait. If it is a hang, the next run will see. */
    else if (reading && driver && driver->has_stopped_gpu)
        findings_add(context->findings, check_name(CHECK_GPU), VERDICT_WARN, CAUSE_NO_NVML,
                     "%s, as it has to start the GPUs; run nvidia-persistenced",
                     worker->problem.text);
    else
        findings_add(context->findings, check_name(CHECK_GPU), VERDICT_DRAIN, CAUSE_SILENT, "%s%s",
                     worker->problem.text, gpu)
            ->needs_reboot = true;
}

static void report_nvml_refusal(struct node_findings *findings, unsigned code)
{
    const char *check = check_name(CHECK_GPU);

    if (code == NVML_CODE_LIB_RM_VERSION_MISMATCH)
        findings_add(
            findings, check, VERDICT_DRAIN, "NVIDIA driver version mismatch",
            "NVIDIA's libraries are not of the version of the loaded driver, so CUDA cannot start")
            ->needs_reboot = true;
    else if (nvml_fault_words(code))
        findings_add(findings, check, VERDICT_DRAIN, "NVML does not start",
                     "NVML does not start, because of a GPU: %s", nvml_fault_words(code))
            ->needs_reboot = true;
    else
        findings_add(findings, check, VERDICT_WARN, CAUSE_NO_NVML,
                     "NVML does not start; its error code is %u", code);
}

/* `driver` is NULL if /proc did not answer. Returns the reading, if it is whole. */
static const struct nvml_reading *judge_nvml(struct check_context *context,
                                             const struct nvidia_proc *driver)
{
    const struct worker *worker = context->nvml_worker;
    const struct nvml_reading *reading = worker->result;

    if (worker->state == WORKER_SILENT) {
        report_nvml_silence(context, driver);
    } else if (worker->state == WORKER_DONE && reading->stage == NVML_FINISHED) {
        for (size_t i = 0; i < reading->count; i++)
            judge_card(context->findings, &reading->cards[i]);
        return reading;
    } else if (worker->state == WORKER_DONE) {
        report_nvml_refusal(context->findings, reading->start_code);
    } else if (!reading || reading->stage != NVML_NO_LIBRARY) {
        check_report_unknown(context, CHECK_GPU, worker);
    } else if (names_own_library(context->config)) {
        findings_add(context->findings, check_name(CHECK_GPU), VERDICT_WARN, CAUSE_NO_NVML,
                     "cannot load NVML: %s", worker->problem.text);
    }
    return NULL;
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
        findings_add(findings, check_name(CHECK_GPU), VERDICT_DRAIN, CAUSE_SILENT, "%s%s%s",
                     worker->problem.text, *gpu ? "; it was asking for GPU " : "", gpu)
            ->needs_reboot = true;
}

static void compare(const struct check_context *context, const struct nvidia_proc *driver,
                    bool has_nvml)
{
    const bool is_set = context->config->gpus_expected >= 0;
    const int64_t expected =
        is_set ? context->config->gpus_expected : context->state->gpus_expected;
    const char *check = check_name(CHECK_GPU);
    struct node_findings *findings = context->findings;

    if (!driver->has_driver && expected == 0)
        findings_add(findings, check, VERDICT_OK, "", "no NVIDIA driver, and no GPU is expected");
    else if (driver->gpus >= expected)
        findings_add(
            findings, check, VERDICT_OK, "", "%s; GPUs: %" PRId64 " found, %" PRId64 " expected",
            has_nvml ? "NVML answers" : "without NVML, going by /proc", driver->gpus, expected);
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
    const struct nvidia_proc *listed = worker->state == WORKER_DONE ? worker->result : NULL;
    const struct nvml_reading *reading = context->nvml_worker ? judge_nvml(context, listed) : NULL;

    if (context->owner != OWNER_UNKNOWN)
        context->state->gpus_expected = context->node.gpus;
    if (listed) {
        struct nvidia_proc driver = *listed;

        /* /proc goes on listing a card that is gone. */
        if (reading && (!driver.has_driver || (int64_t)reading->count < driver.whole_gpus)) {
            driver.gpus += (int64_t)reading->count - driver.whole_gpus;
            driver.has_driver = true;
        }
        compare(context, &driver, reading != NULL);
    } else if (worker->state == WORKER_SILENT) {
        report_silence(context->findings, worker);
    } else {
        check_report_unknown(context, CHECK_GPU, worker);
    }
}

const struct node_check GPU_CHECK = {start, judge};
