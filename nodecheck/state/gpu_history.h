/* The idle clock of each card. It runs only while reading after reading shows no sign of work. */
#ifndef NODECHECK_STATE_GPU_HISTORY_H
#define NODECHECK_STATE_GPU_HISTORY_H

#include "common/slurm/gpu_use.h"
#include "nodecheck/kernel/nvml_probe.h"

/* A card at its last reading, which told its use. */
struct card_history {
    int64_t device;
    int64_t read_ms; /* by boot_clock_now() */
    int64_t memory_mib;
    int64_t energy_mj;
    int64_t quiet_readings; /* in a row */
    int64_t quiet_since;    /* the date of the first of them, in seconds */
};

struct card_histories {
    size_t count;
    struct card_history items[NVML_CARDS_MAX];
};

/* Starts as {0}. */
struct gpu_history {
    int64_t date_ms; /* of the last reading */
    struct card_histories cards;
};

/* Moves the history on, and fills `cards` in NVML's order. A reading of no cards stops each clock.
 */
void gpu_history_add(struct gpu_history *history, const struct nvml_reading *reading,
                     struct gpu_card_use cards[NVML_CARDS_MAX]);

#endif
