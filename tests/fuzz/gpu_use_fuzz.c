/* A sample that is read survives being written, and no text gives a figure out of range. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/slurm/gpu_use.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *extra = strndup((const char *)data, size);
    char text[GPU_USE_TEXT_MAX];
    struct gpu_use sample, again;
    const bool is_ours = gpu_use_may_replace(extra);

    gpu_use_cards_in(extra);
    if (gpu_use_read(extra, &sample)) {
        gpu_use_write(&sample, text);
        assert(is_ours && gpu_use_read(text, &again) && again.count == sample.count);
        assert(memcmp(sample.cards, again.cards, sample.count * sizeof *sample.cards) == 0);
    }
    for (size_t i = 0; i <= sample.count; i++) {
        const struct gpu_card_use card = gpu_use_of_card(&sample, i, 500, 1000);

        assert(card.use >= GPU_USE_UNKNOWN && card.use <= 100 && card.idle_since <= sample.time);
    }
    free(extra);
    return 0;
}
