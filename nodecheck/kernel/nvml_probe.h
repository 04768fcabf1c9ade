/*
 * Asks each GPU how it is and what it does, through NVML, which is loaded on demand. A hung driver
 * blocks this, and the library stays in the process: it is for a worker that has its own.
 */
#ifndef NODECHECK_KERNEL_NVML_PROBE_H
#define NODECHECK_KERNEL_NVML_PROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/problem.h"
#include "nodecheck/kernel/nvml_api.h"

#define NVML_CARDS_MAX 64

/* In this and the next, what a card or the library does not support stays 0. */
struct nvml_work {
    int64_t read_ms; /* by boot_clock_now() */
    bool has_use;
    bool is_active; /* some sample shows a kernel, a copy, or video being encoded or decoded */
    int64_t use;    /* percent: the mean of the samples, rounded up */
    int64_t memory_mib;
    int64_t size_mib;
    int64_t power_mw;
    int64_t energy_mj; /* since the driver was loaded; only with `power_mw` */
};

struct nvml_card {
    unsigned number; /* N of /dev/nvidiaN; NVML's index, if the card does not tell */
    bool has_number;
    bool is_split; /* by MIG */
    char uuid[NVML_UUID_BYTES];
    unsigned fault; /* the code of a call that shows the card to be unusable */
    unsigned long long uncorrected_errors; /* since the driver was loaded */
    bool repair_is_pending;                /* a row waits to be remapped, or a page to be retired */
    bool remapping_failed;
    struct nvml_work work;
};

enum nvml_stage {
    NVML_NO_LIBRARY, /* or it is still being loaded */
    NVML_STARTING,
    NVML_ASKING,
    NVML_FINISHED,
};

struct nvml_reading {
    enum nvml_stage stage; /* how far it got */
    unsigned start_code;   /* what stopped it while it was starting */
    int64_t date_ms;       /* just before the first card was asked */
    size_t count;          /* while it is asking, the last of these has yet to answer */
    struct nvml_card cards[NVML_CARDS_MAX];
};

struct nvml_request {
    const char *library;
    bool wants_work;
    int64_t since_ms; /* the date after which the driver's own samples count */
};

/* `reading` starts as zeros. Fails only if the library cannot be loaded or is not NVML. */
int nvml_probe(const struct nvml_request *request, struct nvml_reading *reading,
               struct problem *problem);

/* What a code says is broken, or NULL if it shows no fault. */
const char *nvml_fault_words(unsigned code);

#endif
