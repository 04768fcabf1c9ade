/*
 * A stand-in for libnvidia-ml.so.1. It reads the file of its own name plus ".cards": a line for
 * each card, of words such as "minor=3 ecc=2". The words:
 *
 *   init=CODE      what starting the library returns (on any line)
 *   handle=CODE    what asking for the card returns
 *   calls=CODE     what every question to the card returns
 *   hang=1         the card never answers
 *   minor=N, ecc=N, pending=1, failed=1, pages=1 (pending, on a card without rows)
 *
 * Built with -DFAKE_NVML_MINIMAL, it has only the calls that every version has.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "nodecheck/kernel/nvml_api.h"

#define CARDS_MAX 16
#define NOT_SUPPORTED 3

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

static unsigned answer(nvml_device device)
{
    while (value(device, "hang=", 0))
        pause();
    return value(device, "calls=", NVML_CODE_SUCCESS);
}

unsigned nvmlInit_v2(void)
{
    char path[PATH_MAX];
    unsigned code = NVML_CODE_SUCCESS;
    Dl_info self;

    dladdr(cards, &self);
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
    *memory = (struct nvml_memory){.total = 80ULL << 30, .free = 80ULL << 30};
    return answer(device);
}

#ifndef FAKE_NVML_MINIMAL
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
    return strstr(device->words, "pages=") ? NOT_SUPPORTED : answer(device);
}

unsigned nvmlDeviceGetRetiredPagesPendingStatus(nvml_device device, unsigned *is_pending)
{
    *is_pending = value(device, "pages=", 0);
    return answer(device);
}
#endif
