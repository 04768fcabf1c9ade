/*
 * A stand-in for libnvidia-ml.so.1. It reads the file of its own name plus ".NODE.cards", for
 * SLURMD_NODENAME, or else plus ".cards": a line for each card, of words such as "minor=3 ecc=2".
 *
 *   busy           90% in use, with 6144 of its 81920 MiB
 *   bursty         at rest whenever it is asked, but a tenth of the driver's samples show 100%
 *   idle           at rest and empty, as with no word
 *   unknown        it tells neither its use nor its memory
 *   hung           it never answers
 *   use=PERCENT, memory=MIB, size=MIB   instead of the above
 *   video=1        only its decoder works
 *   watts=N        what it draws between readings; at rest it draws 50
 *   mig=1          it is split
 *   init=CODE      what starting the library returns (on any line)
 *   handle=CODE    what asking for the card returns
 *   calls=CODE     what every question to the card returns
 *   minor=N, ecc=N, pending=1, failed=1, pages=1 (pending, on a card without rows)
 *
 * Built with -DFAKE_NVML_MINIMAL, it has only the calls that every version has.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodecheck/base/boot_clock.h"
#include "nodecheck/kernel/nvml_api.h"

#define CARDS_MAX 16
#define NOT_SUPPORTED 3
#define RESTING_WATTS 50

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define DECLARE(member, symbol, is_required, parameters) unsigned symbol parameters;
NVML_FUNCTIONS(DECLARE)

struct nvmlDevice_st {
    char words[256];
};

static struct nvmlDevice_st cards[CARDS_MAX];
static unsigned card_count;

static unsigned value(nvml_device device, const char *key, unsigned otherwise)
{
    const char *word = strstr(device->words, key);

    return word ? (unsigned)strtoul(word + strlen(key), NULL, 10) : otherwise;
}

static bool is(nvml_device device, const char *word)
{
    return strstr(device->words, word) != NULL;
}

static unsigned answer(nvml_device device)
{
    while (is(device, "hung"))
        pause();
    return value(device, "calls=", is(device, "unknown") ? NOT_SUPPORTED : NVML_CODE_SUCCESS);
}

unsigned nvmlInit_v2(void)
{
    const char *node = getenv("SLURMD_NODENAME");
    char path[PATH_MAX];
    unsigned code = NVML_CODE_SUCCESS;
    Dl_info self;

    dladdr(cards, &self);
    snprintf(path, sizeof path, "%s.%s.cards", self.dli_fname, node ? node : "");
    if (access(path, F_OK) < 0)
        snprintf(path, sizeof path, "%s.cards", self.dli_fname);

    FILE *file = fopen(path, "r");

    if (!file)
        return NVML_CODE_UNKNOWN;
    while (card_count < CARDS_MAX && fgets(cards[card_count].words, sizeof cards->words, file))
        code = value(&cards[card_count++], "init=", code);
    fclose(file);
    return code;
}

unsigned nvmlShutdown(void)
{
    card_count = 0;
    return NVML_CODE_SUCCESS;
}

unsigned nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = card_count;
    return NVML_CODE_SUCCESS;
}

unsigned nvmlDeviceGetHandleByIndex_v2(unsigned index, nvml_device *device)
{
    *device = &cards[index];
    return value(*device, "handle=", NVML_CODE_SUCCESS);
}

unsigned nvmlDeviceGetMinorNumber(nvml_device device, unsigned *minor)
{
    *minor = value(device, "minor=", (unsigned)(device - cards));
    return NVML_CODE_SUCCESS;
}

unsigned nvmlDeviceGetUUID(nvml_device device, char *uuid, unsigned size)
{
    snprintf(uuid, size, "GPU-0000000%d", (int)(device - cards));
    return NVML_CODE_SUCCESS;
}

unsigned nvmlDeviceGetMemoryInfo(nvml_device device, struct nvml_memory *memory)
{
    const unsigned usual = is(device, "busy") || is(device, "bursty") ? 6144 : 0;

    memory->total = (unsigned long long)value(device, "size=", 81920) << 20;
    memory->used = (unsigned long long)value(device, "memory=", usual) << 20;
    memory->free = memory->total - memory->used;
    return answer(device);
}

unsigned nvmlDeviceGetUtilizationRates(nvml_device device, struct nvml_utilization *utilization)
{
    *utilization = (struct nvml_utilization){value(device, "use=", is(device, "busy") ? 90 : 0), 0};
    return is(device, "mig=1") ? NOT_SUPPORTED : answer(device);
}

#ifndef FAKE_NVML_MINIMAL
unsigned nvmlDeviceGetSamples(nvml_device device, unsigned kind, unsigned long long after_us,
                              unsigned *value_type, unsigned *count, struct nvml_sample *samples)
{
    struct nvml_utilization now;
    const unsigned code = nvmlDeviceGetUtilizationRates(device, &now);

    *value_type = NVML_SAMPLE_IS_UNSIGNED;
    *count = *count < 100 ? *count : 100;
    for (unsigned i = 0; i < *count; i++) {
        samples[i] = (struct nvml_sample){.date_us = after_us + 1 + i};
        if (kind == NVML_SAMPLES_OF_KERNELS)
            samples[i].value.percent = is(device, "bursty") && i % 10 == 0 ? 100 : now.gpu;
        else if (kind == NVML_SAMPLES_OF_DECODER)
            samples[i].value.percent = value(device, "video=", 0);
    }
    return code;
}

unsigned nvmlDeviceGetPowerUsage(nvml_device device, unsigned *milliwatts)
{
    *milliwatts = RESTING_WATTS * 1000;
    return answer(device);
}

unsigned nvmlDeviceGetTotalEnergyConsumption(nvml_device device, unsigned long long *millijoules)
{
    *millijoules = (unsigned long long)boot_clock_now() * value(device, "watts=", RESTING_WATTS);
    return answer(device);
}

unsigned nvmlDeviceGetMigMode(nvml_device device, unsigned *is_on, unsigned *will_be_on)
{
    *is_on = *will_be_on = value(device, "mig=", 0);
    return answer(device);
}

unsigned nvmlDeviceGetTotalEccErrors(nvml_device device, unsigned type, unsigned counter,
                                     unsigned long long *count)
{
    /* Corrected errors, and those of the card's whole life, are no reason to drain. */
    const int is_fault = type == NVML_UNCORRECTED_ERRORS && counter == NVML_SINCE_DRIVER_LOAD;

    *count = is_fault ? value(device, "ecc=", 0) : 7;
    return answer(device);
}

unsigned nvmlDeviceGetRemappedRows(nvml_device device, unsigned *corrected, unsigned *uncorrected,
                                   unsigned *is_pending, unsigned *has_failed)
{
    *corrected = *uncorrected = 1;
    *is_pending = value(device, "pending=", 0);
    *has_failed = value(device, "failed=", 0);
    return is(device, "pages=") ? NOT_SUPPORTED : answer(device);
}

unsigned nvmlDeviceGetRetiredPagesPendingStatus(nvml_device device, unsigned *is_pending)
{
    *is_pending = value(device, "pages=", 0);
    return answer(device);
}
#endif
