#include "nodecheck/kernel/nvml_probe.h"

#include <dlfcn.h>
#include <string.h>

#include "common/units.h"
#include "nodecheck/base/boot_clock.h"

/* Well above what the driver keeps. */
#define SAMPLES_MAX 512

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define AS_MEMBER(member, symbol, is_required, parameters) unsigned(*member) parameters;
#define AS_ROW(member, symbol, is_required, parameters)                                            \
    {#symbol, offsetof(struct nvml, member), is_required},

/* One that is not required may be NULL. */
struct nvml {
    NVML_FUNCTIONS(AS_MEMBER)
};

static const struct {
    const char *name;
    size_t offset;
    bool is_required;
} SYMBOLS[] = {NVML_FUNCTIONS(AS_ROW)};

const char *nvml_fault_words(unsigned code)
{
    switch (code) {
    case NVML_CODE_INSUFFICIENT_POWER:
        return "a power cable is not attached";
    case NVML_CODE_IRQ_ISSUE:
        return "interrupts do not work";
    case NVML_CODE_GPU_IS_LOST:
        return "it cannot be reached";
    case NVML_CODE_RESET_REQUIRED:
        return "it needs a reset";
    case NVML_CODE_UNKNOWN:
        return "the driver has an unknown error";
    default:
        return NULL;
    }
}

static int load(const char *path, struct nvml *nvml, struct problem *problem)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);

    if (!library) {
        problem_set(problem, "%s", dlerror());
        return -1;
    }
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++) {
        void *function = dlsym(library, SYMBOLS[i].name);

        if (!function && SYMBOLS[i].is_required) {
            problem_set(problem, "%s has no %s", path, SYMBOLS[i].name);
            return -1;
        }
        memcpy((char *)nvml + SYMBOLS[i].offset, &function, sizeof function);
    }
    return 0;
}

/* Working cards answer some questions with an unknown error, so here that is no fault. */
static bool answered(struct nvml_card *card, unsigned code)
{
    if (nvml_fault_words(code) && code != NVML_CODE_UNKNOWN)
        card->fault = code;
    return code == NVML_CODE_SUCCESS;
}

/* Adds up the driver's own samples of one kind, in percent. Returns how many there are. */
static unsigned add_samples(const struct nvml *nvml, nvml_device device, unsigned kind,
                            int64_t since_ms, int64_t *sum)
{
    static struct nvml_sample samples[SAMPLES_MAX];
    unsigned count = SAMPLES_MAX, type;

    if (!nvml->samples ||
        nvml->samples(device, kind, (unsigned long long)since_ms * 1000, &type, &count, samples) ||
        type != NVML_SAMPLE_IS_UNSIGNED || count > SAMPLES_MAX)
        return 0;
    for (unsigned i = 0; i < count; i++)
        *sum += samples[i].value.percent < 100 ? samples[i].value.percent : 100;
    return count;
}

/* No answer here is a fault: the questions about health have been asked. */
static void ask_work(const struct nvml *nvml, nvml_device device, int64_t since_ms,
                     struct nvml_work *work)
{
    struct nvml_utilization now;
    unsigned long long energy;
    unsigned power;

    if (!nvml->utilization || nvml->utilization(device, &now) || now.gpu > 100)
        return;

    int64_t kernels = now.gpu, others = now.memory;
    const int64_t count =
        1 + add_samples(nvml, device, NVML_SAMPLES_OF_KERNELS, since_ms, &kernels);

    if (kernels + others == 0) {
        add_samples(nvml, device, NVML_SAMPLES_OF_ENCODER, since_ms, &others);
        add_samples(nvml, device, NVML_SAMPLES_OF_DECODER, since_ms, &others);
    }
    work->has_use = true;
    work->use = (kernels + count - 1) / count;
    work->is_active = kernels + others > 0;
    if (!work->is_active && nvml->power && nvml->energy && !nvml->power(device, &power) &&
        !nvml->energy(device, &energy) && energy <= INT64_MAX / 2) {
        work->power_mw = power;
        work->energy_mj = (int64_t)energy;
    }
    work->read_ms = boot_clock_now();
}

static void ask_card(const struct nvml *nvml, const struct nvml_request *request, unsigned index,
                     struct nvml_card *card)
{
    nvml_device device;
    struct nvml_memory memory;
    unsigned long long errors;
    unsigned number, corrected, uncorrected, is_pending, has_failed, is_split;

    card->number = index;

    const unsigned code = nvml->handle(index, &device);

    if (code != NVML_CODE_SUCCESS) {
        card->fault = nvml_fault_words(code) ? code : 0;
        return;
    }
    card->has_number = nvml->minor && answered(card, nvml->minor(device, &number));
    if (card->has_number)
        card->number = number;
    if (nvml->uuid)
        answered(card, nvml->uuid(device, card->uuid, sizeof card->uuid - 1));
    /* Unlike its names, this comes from the card itself, and every card supports it. */
    if (nvml->memory && answered(card, nvml->memory(device, &memory))) {
        card->work.memory_mib = (int64_t)(memory.used / MIB);
        card->work.size_mib = (int64_t)(memory.total / MIB);
    }
    if (nvml->ecc_errors && answered(card, nvml->ecc_errors(device, NVML_UNCORRECTED_ERRORS,
                                                            NVML_SINCE_DRIVER_LOAD, &errors)))
        card->uncorrected_errors = errors;
    if (nvml->remapped_rows && answered(card, nvml->remapped_rows(device, &corrected, &uncorrected,
                                                                  &is_pending, &has_failed))) {
        card->repair_is_pending = is_pending;
        card->remapping_failed = has_failed;
    } else if (nvml->pages_pending && answered(card, nvml->pages_pending(device, &is_pending))) {
        card->repair_is_pending = is_pending;
    }
    if (!request->wants_work)
        return;
    card->is_split = nvml->mig_mode && !nvml->mig_mode(device, &is_split, &is_pending) && is_split;
    ask_work(nvml, device, request->since_ms, &card->work);
}

int nvml_probe(const struct nvml_request *request, struct nvml_reading *reading,
               struct problem *problem)
{
    struct nvml nvml;
    unsigned count = 0;

    if (load(request->library, &nvml, problem) < 0)
        return -1;
    reading->stage = NVML_STARTING;
    if ((reading->start_code = nvml.init()) || (reading->start_code = nvml.count(&count)))
        return 0;
    reading->stage = NVML_ASKING;
    reading->date_ms = boot_clock_date();
    for (unsigned index = 0; index < count && index < NVML_CARDS_MAX; index++)
        ask_card(&nvml, request, index, &reading->cards[reading->count++]);
    reading->stage = NVML_FINISHED;
    nvml.shutdown();
    return 0;
}
