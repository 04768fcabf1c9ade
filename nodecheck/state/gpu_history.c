#include "nodecheck/state/gpu_history.h"

#include <stdlib.h>

#include "common/units.h"
#include "nodecheck/base/boot_clock.h"

#define QUIET_READINGS_LEAST 3
#define GAP_MOST_MS (HOUR * SECOND_MS)
#define DATE_STEP_MOST_MS (MINUTE * SECOND_MS)

/* A resting card's draw wanders by this much, and its energy counter lags. */
#define DRAW_WANDERS_PERCENT 10
#define DRAW_WANDERS_MW 3000
#define COUNTER_LAGS_MS 200

/* NULL if the card is new, or too much may have happened since. */
static const struct card_history *find_last(const struct gpu_history *history,
                                            const struct nvml_card *card, int64_t date_ms)
{
    for (size_t i = 0; i < history->cards.count; i++) {
        const struct card_history *last = &history->cards.items[i];
        const int64_t gap_ms = card->work.read_ms - last->read_ms;

        if (last->device == card->number && gap_ms >= 0 && gap_ms <= GAP_MOST_MS &&
            llabs(date_ms - history->date_ms - gap_ms) <= DATE_STEP_MOST_MS)
            return last;
    }
    return NULL;
}

/* The card rests now. Of all that NVML tells, only energy covers the whole time between. */
static bool has_worked_since(const struct card_history *last, const struct nvml_work *work)
{
    const int64_t resting_mw =
        work->power_mw + work->power_mw * DRAW_WANDERS_PERCENT / 100 + DRAW_WANDERS_MW;
    const int64_t resting_mj =
        resting_mw * (work->read_ms - last->read_ms + COUNTER_LAGS_MS) / SECOND_MS;

    if (work->size_mib && work->memory_mib != last->memory_mib)
        return true;
    return work->energy_mj && last->energy_mj &&
           (work->energy_mj < last->energy_mj || work->energy_mj - last->energy_mj > resting_mj);
}

void gpu_history_add(struct gpu_history *history, const struct nvml_reading *reading,
                     struct gpu_card_use cards[NVML_CARDS_MAX])
{
    struct gpu_history next = {.date_ms = reading->date_ms};

    for (size_t i = 0; i < reading->count; i++) {
        const struct nvml_card *card = &reading->cards[i];
        const struct nvml_work *work = &card->work;

        cards[i] = GPU_CARD_UNKNOWN;
        if (card->fault || card->is_split)
            continue;
        if (work->size_mib) {
            cards[i].memory = work->memory_mib;
            cards[i].size = work->size_mib;
        }
        if (!work->has_use)
            continue;
        cards[i].use = work->use;

        const struct card_history *last = find_last(history, card, reading->date_ms);
        struct card_history *now = &next.cards.items[next.cards.count++];

        *now = (struct card_history){.device = card->number,
                                     .read_ms = work->read_ms,
                                     .memory_mib = work->memory_mib,
                                     .energy_mj = work->energy_mj};
        if (work->is_active || (last && has_worked_since(last, work)))
            continue;
        now->quiet_readings = last ? last->quiet_readings + 1 : 1;
        now->quiet_since = now->quiet_readings > 1 ? last->quiet_since : next.date_ms / SECOND_MS;
        if (now->quiet_readings >= QUIET_READINGS_LEAST)
            cards[i].idle_since = now->quiet_since;
    }
    *history = next;
}
